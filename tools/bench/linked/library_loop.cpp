// Compiled twice: against cuBLAS itself, and against its drop-in.
#include <cublas_v2.h>

/// Makes a call that does next to nothing again and again, and returns its last answer.
extern "C" int call_cublas(int count) {
    int major = 0;
    for (int call = 0; call < count; ++call)
        if (cublasGetProperty(MAJOR_VERSION, &major) != CUBLAS_STATUS_SUCCESS)
            return 0;
    return major;
}
