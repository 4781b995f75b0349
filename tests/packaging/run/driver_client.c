/* A program that links -lcuda, knows nothing of latecu, and ignores every error. Its argument says what to do. */
#include <cuda.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Each thread stores its index at `out + stride * index`. */
static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".entry store(.param .u64 out, .param .u32 stride) {\n"
                          "  .reg .u32 %index, %stride;\n  .reg .u64 %out;\n"
                          "  ld.param.u64 %out, [out];\n  ld.param.u32 %stride, [stride];\n"
                          "  mov.u32 %index, %tid.x;\n  mad.wide.u32 %out, %index, %stride, %out;\n"
                          "  st.global.u32 [%out], %index;\n  ret;\n}\n";

static void start(void) {
    CUcontext context = NULL;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
}

static void store(const char* image, unsigned stride) {
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    CUdeviceptr out = 0;
    void* arguments[] = {&out, &stride};
    cuModuleLoadData(&module, image);
    cuModuleGetFunction(&kernel, module, "store");
    cuMemAlloc(&out, 64 * 4);
    cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, NULL, arguments, NULL);
    cuCtxSynchronize();
}

/* Returns in a child that has started the driver, once its parent has ended. */
static void outlive_parent(void) {
    int started[2];
    char byte = 0;
    const pid_t parent = getpid();
    if (pipe(started) != 0)
        _exit(1);
    if (fork() != 0)
        _exit(read(started[0], &byte, 1) != 1);
    start();
    if (write(started[1], &byte, 1) != 1)
        _exit(1);
    while (getppid() == parent)
        usleep(1000);
}

static void describe(void) {
    char name[64] = "none";
    int count = 0, version = 0, major = 0, minor = 0;
    cuDeviceGetName(name, sizeof name, 0);
    cuDeviceGetCount(&count);
    cuDriverGetVersion(&version);
    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
    printf("%d x %s, sm_%d%d, CUDA %d\n", count, name, major, minor, version);
}

int main(int argc, char** argv) {
    const char* const task = argc > 1 ? argv[1] : "";
    if (strcmp(task, "dlopen") == 0) {
        void* const library = dlopen(argv[2], RTLD_NOW);
        puts(library != NULL && dlsym(library, "cuInit") == dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit")
                 ? "same"
                 : "other");
        return 0;
    }
    if (strcmp(task, "orphan") == 0)
        outlive_parent();
    start();
    describe();
    if (strcmp(task, "race") == 0 || strcmp(task, "orphan") == 0)
        store(ptx, 0);
    else if (strcmp(task, "overrun") == 0)
        store(ptx, 8);
    else if (strcmp(task, "bad-ptx") == 0)
        store(".version 7.0\n.target sm_70\nnonsense", 4);
    else
        store(ptx, 4);
    return 0;
}
