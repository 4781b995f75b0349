/* A C program of CUDA 12's, which prints what its drop-ins found. */
#include <latecu/latecu.h>

#include <stdio.h>

static void print(latecu_library library) {
    printf("%d [%s] %s\n%s\n", library.loaded, library.version, library.summary, library.advice);
}

int main(void) {
    print(latecu_cublas_library());
    print(latecu_cufft_library());
    print(latecu_curand_library());
    print(latecu_cusolver_library());
    print(latecu_cusparse_library());
    return 0;
}
