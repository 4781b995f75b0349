/* Uses the CUDA runtime and the driver API on the same memory. Either cuda.h must get on with the runtime's headers. */
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <stdio.h>

int main(void) {
    void* memory = NULL;
    unsigned int value = 0;
    if (cudaMalloc(&memory, sizeof value) != cudaSuccess) {
        printf("no GPU: cuInit gives %d\n", (int)cuInit(0));
        return 0;
    }
    if (cuMemsetD32((CUdeviceptr)memory, 42, 1) != CUDA_SUCCESS ||
        cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost) != cudaSuccess)
        return 1;
    printf("the driver wrote and the runtime read %u\n", value);
    return cudaFree(memory) != cudaSuccess;
}
