// The work that a node's parameters describe, and the parameters that describe a node's work.
#pragma once

#include "emulator/driver/graph/graphs.hpp"

namespace latecu::emulator {

// `former` is the work whose place it takes, if any. A kernel keeps its attributes.
Work work_of(const sys::KernelNodeParams_v1& params, const Work& former);
Work work_of(const sys::KernelNodeParams_v2& params, const Work& former);
Work work_of(const sys::HostNodeParams& params, const Work& former);
Work work_of(const sys::Memcpy3d& params, const Work& former);
Work work_of(const sys::MemsetNodeParams& params, const Work& former);
Work work_of(const sys::BatchMemOpNodeParams& params, const Work& former);
/// A node of any type. The work of a child graph or of a conditional node leaves out the subgraphs.
Work work_of(const sys::GraphNodeParams& params, const Work& former);

template <class Params>
Work replacement_for(const Work& former, const Params& params) {
    if constexpr (std::is_same_v<Params, sys::GraphNodeParams>) {
        require(params.type == former.type, "the node is of another type");
        require(former.type != sys::graph_node_type_mem_alloc && former.type != sys::graph_node_type_mem_free &&
                    former.type != sys::graph_node_type_conditional,
                sys::error_not_supported, "the parameters of a memory node or a conditional node cannot be changed");
    }
    Work work = work_of(params, former);
    require(work.type == former.type, "the node is of another type");
    return work;
}

/// Parameters with this type, in which every other byte is 0.
sys::GraphNodeParams blank_params(sys::GraphNodeType type);
sys::GraphNodeParams event_params(sys::GraphNodeType type, sys::Event event);
sys::GraphNodeParams child_params(sys::Graph child);

/// What they point to belongs to the node.
sys::GraphNodeParams params_of(Node& node);

} // namespace latecu::emulator
