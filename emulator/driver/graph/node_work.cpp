#include "emulator/driver/graph/node_work.hpp"
#include "emulator/driver/copy/copies.hpp"
#include "emulator/driver/kernel/launches.hpp"

namespace latecu::emulator {
namespace {

template <class Params>
Launch launch_of(const Params& params, sys::Function function, const Work& former) {
    Launch launch = former.launch ? *former.launch : Launch{};
    launch.function = function;
    launch.grid = {params.gridDimX, params.gridDimY, params.gridDimZ};
    launch.block = {params.blockDimX, params.blockDimY, params.blockDimZ};
    launch.shared_bytes = params.sharedMemBytes;
    launch.arguments = params.kernelParams;
    launch.extra = params.extra;
    return launch;
}

} // namespace

Work work_of(const sys::KernelNodeParams_v1& params, const Work& former) {
    return kernel_node_work(launch_of(params, params.func, former), nullptr);
}

Work work_of(const sys::KernelNodeParams_v2& params, const Work& former) {
    if (params.func)
        return kernel_node_work(launch_of(params, params.func, former), nullptr);
    return kernel_node_work(launch_of(params, reinterpret_cast<sys::Function>(params.kern), former),
                            params.ctx ? get_context(params.ctx) : nullptr);
}

Work work_of(const sys::HostNodeParams& params, const Work&) {
    return host_work(params.fn, params.userData);
}

Work work_of(const sys::Memcpy3d& params, const Work&) {
    return copy_work(params);
}

Work work_of(const sys::MemsetNodeParams& params, const Work&) {
    return fill_work(params);
}

} // namespace latecu::emulator
