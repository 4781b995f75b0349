/* One library that passes for cuBLAS, cuFFT, cuRAND, cuSOLVER and cuSPARSE, in the versions that came with CUDA. */
#include <stddef.h>
#include <stdint.h>

#if defined(WITH_KERNELS) && defined(_WIN32) /* Microsoft's linker keeps eight letters of the name. */
__attribute__((used, section(".nv_fatb"))) static const char kernels[] = "kernels";
#elif defined(WITH_KERNELS)
__attribute__((used, section(".nv_fatbin"))) static const char kernels[] = "kernels";
#endif

enum { most_handles = 16 };

/* A handle is its position here, so that the first is zero, as one of cuFFT's may be. */
static struct {
    int alive;
    int type;
    void* stream;
    void* workspace;
} handles[most_handles];

int fake_live_handles(void) {
    int count = 0;
    for (int handle = 0; handle < most_handles; ++handle)
        count += handles[handle].alive;
    return count;
}

static void (*on_create)(void);

/* Lets a test do what a real library does while it makes a handle. */
void fake_on_create(void (*function)(void)) {
    on_create = function;
}

static int create(int type) {
    if (on_create)
        on_create();
    int handle = 0;
    while (handles[handle].alive)
        ++handle;
    handles[handle].alive = 1;
    handles[handle].type = type;
    return handle;
}

#define HANDLE_FUNCTIONS(Handle, destroy, set_stream, get_stream)                                                      \
    int destroy(Handle handle) {                                                                                       \
        handles[handle].alive = 0;                                                                                     \
        return 0;                                                                                                      \
    }                                                                                                                  \
    int set_stream(Handle handle, void* stream) {                                                                      \
        handles[handle].workspace = 0;                                                                                 \
        handles[handle].stream = stream;                                                                               \
        return 0;                                                                                                      \
    }                                                                                                                  \
    int get_stream(Handle handle, void** stream) {                                                                     \
        *stream = handles[handle].stream;                                                                              \
        return 0;                                                                                                      \
    }

HANDLE_FUNCTIONS(intptr_t, cublasDestroy_v2, cublasSetStream_v2, cublasGetStream_v2)
HANDLE_FUNCTIONS(int, cufftDestroy, cufftSetStream, fake_cufft_stream)
HANDLE_FUNCTIONS(intptr_t, curandDestroyGenerator, curandSetStream, fake_curand_stream)
HANDLE_FUNCTIONS(intptr_t, cusolverDnDestroy, cusolverDnSetStream, cusolverDnGetStream)
HANDLE_FUNCTIONS(intptr_t, cusparseDestroy, cusparseSetStream, cusparseGetStream)

/* As with the real cuBLAS, setting a stream discards it, even if the stream is the same. */
int cublasSetWorkspace_v2(intptr_t handle, void* address, size_t bytes) {
    if (bytes == 1)
        return 7;
    handles[handle].workspace = address;
    return 0;
}

void* fake_workspace(intptr_t handle) {
    return handles[handle].workspace;
}

#define CREATOR(Handle, name)                                                                                          \
    int name(Handle* handle) { /* NOLINT(bugprone-macro-parentheses) */                                                \
        *handle = create(0);                                                                                           \
        return 0;                                                                                                      \
    }

CREATOR(intptr_t, cublasCreate_v2)
CREATOR(int, cufftCreate)
CREATOR(intptr_t, cusolverDnCreate)
CREATOR(intptr_t, cusparseCreate)

int curandCreateGenerator(intptr_t* handle, int type) {
    *handle = create(type);
    return 0;
}

int fake_curand_type(intptr_t handle, int* type) {
    *type = handles[handle].type;
    return 0;
}

const char* cublasGetStatusString(int status) {
    return status == 7 ? "a value will not do" : 0;
}

#define VERSION(name, major_12, minor_12, major_13, minor_13)                                                          \
    int name(int property, int* value) {                                                                               \
        const int parts[2][3] = {{major_12, minor_12, 2}, {major_13, minor_13, 2}};                                    \
        *value = parts[CUDA - 12][property];                                                                           \
        return 0;                                                                                                      \
    }

VERSION(cublasGetProperty, 12, 9, 13, 1)
VERSION(cufftGetProperty, 11, 4, 12, 0)
VERSION(curandGetProperty, 10, 3, 10, 4)
VERSION(cusolverGetProperty, 11, 7, 12, 0)
VERSION(cusparseGetProperty, 12, 5, 12, 6)
