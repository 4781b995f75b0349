/* A C program on the drop-in, which links latecu::trace and never mentions it. */
#include <cuda.h>

int main(void) {
    int count = 0;
    return cuInit(0) != CUDA_SUCCESS || cuDeviceGetCount(&count) != CUDA_SUCCESS;
}
