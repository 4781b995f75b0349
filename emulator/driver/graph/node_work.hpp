// The work that a node's parameters describe.
#pragma once

#include "emulator/driver/stream/queue.hpp"

namespace latecu::emulator {

// `former` is the work whose place it takes, if any. A kernel keeps its attributes.
Work work_of(const sys::KernelNodeParams_v1& params, const Work& former);
Work work_of(const sys::KernelNodeParams_v2& params, const Work& former);
Work work_of(const sys::HostNodeParams& params, const Work& former);
Work work_of(const sys::Memcpy3d& params, const Work& former);
Work work_of(const sys::MemsetNodeParams& params, const Work& former);

template <class Params>
Work replacement_for(const Work& former, const Params& params) {
    Work work = work_of(params, former);
    require(work.type == former.type, "the node is of another type");
    return work;
}

} // namespace latecu::emulator
