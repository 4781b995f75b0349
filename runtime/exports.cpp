// The runtime's exports for the CUDA major LATECU_CUDA_MAJOR: the generated ones, and those that compilers' code calls.
#include "runtime/core/entry.hpp"
#include "runtime/kernel/launches.hpp"
#include "runtime/kernel/symbols.hpp"

// A static library's exports stay within the binary that links it, so that two copies can share a process.
#if !defined(LATECU_SHARED_RUNTIME)
#define LATECU_EXPORT extern "C"
#elif defined(_WIN32)
#define LATECU_EXPORT extern "C" __declspec(dllexport)
#else
#define LATECU_EXPORT extern "C" [[gnu::visibility("default")]]
#endif

const int latecu::runtime::cuda_major = LATECU_CUDA_MAJOR;

namespace latecu::runtime::exports {
namespace {

/// Registration cannot return an error. If it runs out of memory, the symbols are unknown, and their use says so.
void register_symbol(Fatbin* fatbin, Symbol::Kind kind, const void* host_address, const char* name) noexcept {
    if (fatbin != nullptr)
        enter(Needs::nothing, [&] { fatbin->add(kind, host_address, name); });
}

} // namespace

#if LATECU_CUDA_MAJOR == 12
#include "runtime/generated/exports_12.inc"
#else
#include "runtime/generated/exports_13.inc"
#endif

LATECU_EXPORT Fatbin* __cudaRegisterFatBinary(const void* wrapper) {
    Fatbin* fatbin = nullptr;
    enter(Needs::nothing, [&] { fatbin = new Fatbin(wrapper); });
    return fatbin;
}

LATECU_EXPORT void __cudaRegisterFatBinaryEnd(Fatbin*) {}

LATECU_EXPORT void __cudaUnregisterFatBinary(Fatbin* fatbin) {
    delete fatbin;
}

LATECU_EXPORT void __cudaRegisterFunction(Fatbin* fatbin, const void* stub, const char*, const char* name, int, void*,
                                          void*, void*, void*, int*) {
    register_symbol(fatbin, Symbol::Kind::kernel, stub, name);
}

LATECU_EXPORT void __cudaRegisterVar(Fatbin* fatbin, const void* shadow, const char*, const char* name, int is_extern,
                                     size_t, int, int) {
    // The unit that defines it registers it too.
    if (is_extern == 0)
        register_symbol(fatbin, Symbol::Kind::variable, shadow, name);
}

LATECU_EXPORT void __cudaRegisterManagedVar(Fatbin* fatbin, void** pointer, const char*, const char* name, int, size_t,
                                            int, int) {
    register_symbol(fatbin, Symbol::Kind::managed_variable, pointer, name);
}

/// The host's code calls this before it first touches a managed variable.
LATECU_EXPORT char __cudaInitModule(Fatbin* fatbin) {
    return enter(Needs::context, [&] { required(fatbin).bind_managed_variables(); }) == cudaSuccess ? 1 : 0;
}

/// The kernel is called only if this returns zero.
LATECU_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    push_configuration({grid, block, shared_bytes, stream});
    return 0;
}

LATECU_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                     cudaStream_t* stream) {
    const CallConfiguration* const popped = pop_configuration();
    if (popped == nullptr)
        return record_error(cudaErrorMissingConfiguration);
    *grid = popped->grid, *block = popped->block, *shared_bytes = popped->shared_bytes, *stream = popped->stream;
    return cudaSuccess;
}

/// A stub calls this once, ignores a failure, and hands the result only to the next two. Its own address serves: each
/// launch then reports its own failure, also one from a destructor that runs after the fatbin has been unregistered.
LATECU_EXPORT cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
    *kernel = stub;
    return cudaSuccess;
}

LATECU_EXPORT cudaError_t __cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                             size_t shared_bytes, cudaStream_t stream) {
    return enter(Needs::context, [&] {
        launch(registered_kernel(stub), {grid, block, shared_bytes, stream}, arguments);
    });
}

LATECU_EXPORT cudaError_t __cudaLaunchKernel_ptsz(const void* stub, dim3 grid, dim3 block, void** arguments,
                                                  size_t shared_bytes, cudaStream_t stream) {
    return __cudaLaunchKernel(stub, grid, block, arguments, shared_bytes, or_per_thread(stream));
}

} // namespace latecu::runtime::exports
