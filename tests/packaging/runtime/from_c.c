/* Uses the CUDA runtime from C, with no toolkit. */
#include <stddef.h>
#include <stdio.h>

int cudaRuntimeGetVersion(int* version);
int cudaMalloc(void** pointer, size_t bytes);
int cudaMemset(void* pointer, int value, size_t bytes);
int cudaMemcpy(void* to, const void* from, size_t bytes, int kind);

int main(void) {
    enum { device_to_host = 2 };
    int version = 0;
    char byte = 0;
    void* memory = NULL;
    cudaRuntimeGetVersion(&version);
    const int result = cudaMalloc(&memory, 1);
    cudaMemset(memory, 42, 1);
    cudaMemcpy(&byte, memory, 1, device_to_host);
    printf("CUDA %d, result %d, byte %d\n", version / 1000, result, byte);
    return 0;
}
