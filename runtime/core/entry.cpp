#include "runtime/core/entry.hpp"

#include "runtime/core/start.hpp"

#include <latecu/error.hpp>

#include <new>

namespace latecu::runtime {
namespace {

template <class Work>
cudaError_t code_of(const Work& work) noexcept try {
    return work();
} catch (const Failure& failure) {
    return failure.code;
} catch (const Error& error) { // Staging is the wrappers'.
    return twin<cudaError_t>(error.code());
} catch (const std::bad_alloc&) {
    return cudaErrorMemoryAllocation;
} catch (const std::exception&) {
    return cudaErrorUnknown;
}

} // namespace

cudaError_t enter(Needs needs, cudaError_t (*work)(const void*), const void* arguments) noexcept {
    cudaError_t code = code_of([&] {
        if (needs == Needs::context)
            current_context();
        else if (needs == Needs::driver)
            check(start_driver());
        return work(arguments);
    });
    // The thread may have no context, or any thread or library may have reset it. Finding out this way costs the other
    // calls nothing.
    if (needs != Needs::nothing && (code == cudaErrorContextIsDestroyed || code == cudaErrorDeviceUninitialized))
        code = code_of([&] { return provide_running_context() ? work(arguments) : code; });
    return record_error(code);
}

} // namespace latecu::runtime
