// For a build without libbacktrace, whose findings have only the kernels' call stacks.
#include "emulator/sim/report/host_stacks.hpp"

#include "emulator/driver/core/process.hpp"

namespace latecu::emulator {

HostStack record_host_stack() {
    return nullptr;
}

const std::vector<Frame>& frames_of(HostStack) {
    return singleton<std::vector<Frame>>();
}

} // namespace latecu::emulator
