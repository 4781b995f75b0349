// The kernel images that are built into the program and its plugins. Nothing here needs the C++ runtime.
#pragma once

#include "loader/core/lock.hpp"

#include <latecu/detail/kernel_registry.hpp>

/// Only a program that names this, as latecu::cpu does, has it. Generated sources refer to it weakly.
extern "C" const latecu_kernel_registry latecu_cpu_kernels;

namespace latecu::detail {

/// Locks the registry while it lives, so that no plugin takes its image away.
class RegisteredKernels {
public:
    RegisteredKernels() noexcept;

    /// The head of a list, newest first; null if there are none.
    const latecu_kernel_image* first() const noexcept { return first_; }

private:
    ForkSafeLock::Guard guard_;
    const latecu_kernel_image* first_;
};

} // namespace latecu::detail
