// Launching kernels, by <<<...>>> and by the runtime's functions.
#pragma once

#include "runtime/core/failure.hpp"

namespace latecu::runtime {

/// What stands between <<< and >>>.
struct CallConfiguration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

/// Each thread has a stack of them, since a launch's arguments are evaluated after the push and may launch too.
void push_configuration(const CallConfiguration& configuration) noexcept;
/// Null if there is none. Valid until the next push.
const CallConfiguration* pop_configuration() noexcept;

void launch(sys::Kernel kernel, const CallConfiguration& configuration, void** arguments);

sys::LaunchConfig launch_config(const cudaLaunchConfig_t& config);

} // namespace latecu::runtime
