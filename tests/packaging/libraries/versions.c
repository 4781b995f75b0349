#include <latecu/latecu.h>

#include <stdio.h>

int cublasGetProperty(int property, int* value);
int nvmlInit_v2(void);

int main(void) {
    int major = 0;
    const int status = cublasGetProperty(0, &major);
    printf("status %d, major %d, loaded %d, NVML %d\n", status, major, latecu_cublas_library().loaded, nvmlInit_v2());
    return 0;
}
