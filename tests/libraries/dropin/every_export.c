/* A cuBLAS in which every export returns its own name. So it tells no version. */
#define LATECU_CUDA_MAJOR 13
#define LATECU_EXPORT(name, returns)                                                                                   \
    const char* name(void) {                                                                                           \
        return #name;                                                                                                  \
    }
#include "libraries/cublas/generated/exports.inc"
