// What every export does around its work: start what it needs, turn a failure into a code, and keep the last error.
#pragma once

#include "runtime/core/errors.hpp"

namespace latecu::runtime {

/// What must be running before a function does its work.
enum class Needs { nothing, driver, context };

/// Does `work(arguments)`. It does so twice if the first try fails for want of a running context.
cudaError_t enter(Needs needs, cudaError_t (*work)(const void*), const void* arguments) noexcept;

/// Runs a written function.
template <class Work>
cudaError_t enter(Needs needs, const Work& work) noexcept {
    const auto run = [](const void* erased) {
        const Work& same = *static_cast<const Work*>(erased);
        if constexpr (std::is_void_v<decltype(same())>)
            return same(), cudaSuccess;
        else
            return same();
    };
    return enter(needs, run, &work);
}

/// Runs a function that is only the driver's under another name.
template <auto entry, class... Arguments>
cudaError_t forward(Needs needs, Arguments... arguments) noexcept {
    return enter(needs, [&] { return try_call(entry, arguments...); });
}

template <class... Arguments>
cudaError_t unsupported(Arguments...) noexcept {
    return record_error(cudaErrorNotSupported);
}

} // namespace latecu::runtime
