// Graph: creating one, listing its nodes, and keeping alive what they point to.
#include "api/graph/graph.hpp"

#include "api/kernel/launch.hpp"
#include "api/stream/callback.hpp"
#include "support/immortal.hpp"

#include <mutex>

namespace latecu {

using namespace detail;

KeepAliveSet::~KeepAliveSet() {
    // Dropping or updating a graph does not wait, though unloading its module would.
    const DestructionLimit limit(Cost::slow);
    resources_.clear();
}

void KeepAliveSet::add(Retained<> resource) {
    if (const Resource* const key = resource.get()) {
        has_callables_ = has_callables_ || dynamic_cast<const HostFunction*>(key) != nullptr;
        resources_[key] = std::move(resource);
    }
}

void KeepAliveSet::add(const KeepAliveSet& others) {
    resources_.insert(others.resources_.begin(), others.resources_.end());
    has_callables_ = has_callables_ || others.has_callables_;
}

void KeepAliveSet::keep_until_exit() noexcept {
    // Never destroyed, since the graph may be used by an object with static storage. Merging allocates nothing.
    static detail::Immortal<std::mutex> mutex;
    static detail::Immortal<KeepAliveSet> forever;
    {
        const std::scoped_lock lock(*mutex);
        forever->resources_.merge(resources_);
    }
    resources_.clear();
}

KeepAliveSet detail::keep_alive_set_of(const GraphBase& graph) {
    const GraphResource* const own = GraphResource::of(graph);
    return own != nullptr ? own->kept : KeepAliveSet();
}

std::optional<sys::KernelNodeParams> detail::kernel_parameters(sys::GraphNode node) {
    sys::GraphNodeType type{};
    call<&Driver::GraphNodeGetType>(node, &type);
    if (type != sys::graph_node_type_kernel)
        return std::nullopt;
    if (has<&Driver::GraphKernelNodeGetParams_v2>()) {
        sys::KernelNodeParams parameters{};
        call<&Driver::GraphKernelNodeGetParams_v2>(node, &parameters);
        return parameters;
    }
    sys::KernelNodeParams_v1 old{};
    call<&Driver::GraphKernelNodeGetParams>(node, &old);
    return sys::KernelNodeParams{old.func,      old.gridDimX,  old.gridDimY,       old.gridDimZ,     old.blockDimX,
                                 old.blockDimY, old.blockDimZ, old.sharedMemBytes, old.kernelParams, old.extra};
}

sys::KernelNodeParams detail::kernel_parameters(sys::Function function, const LaunchConfig& config,
                                                void** pointers) noexcept {
    const sys::LaunchConfig shape = native_config(config);
    return {function,        shape.gridDimX,  shape.gridDimY,       shape.gridDimZ, shape.blockDimX,
            shape.blockDimY, shape.blockDimZ, shape.sharedMemBytes, pointers};
}

sys::KernelNodeParams_v1 detail::as_v1(const sys::KernelNodeParams& parameters) noexcept {
    return {parameters.func,         parameters.gridDimX,  parameters.gridDimY,  parameters.gridDimZ,
            parameters.blockDimX,    parameters.blockDimY, parameters.blockDimZ, parameters.sharedMemBytes,
            parameters.kernelParams, parameters.extra};
}

Graph::Graph(ContextRef context) {
    const ContextGuard guard(context);
    context.device().require(Feature::graphs);
    auto graph = make_resource<GraphResource>(Access::anchor(context));
    graph->handle = ask<sys::Graph, &Driver::GraphCreate>(0U);
    adopt(*this, std::move(graph));
}

GraphRef GraphRef::from_native(ContextRef context, sys::Graph graph) {
    return borrow<GraphRef>(graph, context);
}

std::vector<GraphNode> GraphBase::nodes() const {
    const ContextGuard guard(*this);
    std::size_t count = 0;
    call<&Driver::GraphGetNodes>(native_, nullptr, &count);
    std::vector<sys::GraphNode> handles(count);
    if (count != 0)
        call<&Driver::GraphGetNodes>(native_, handles.data(), &count);
    std::vector<GraphNode> all;
    all.reserve(handles.size());
    for (const sys::GraphNode handle : handles)
        all.push_back({handle, native_});
    return all;
}

std::vector<GraphNode> GraphBase::nodes_of(const KernelBase& kernel) const {
    require_usable(kernel);
    const ContextGuard guard(*this);
    std::vector<GraphNode> found = nodes();
    std::erase_if(found, [&](GraphNode node) {
        const auto launch = kernel_parameters(node.native());
        return !launch || launch->func != kernel.native();
    });
    return found;
}

void GraphBase::write_dot(const std::string& path) const {
    const ContextGuard guard(*this);
    if (path.empty() || path.find('\0') != std::string::npos)
        refuse("write_dot", "the path is empty, or has a NUL in it");
    if (const sys::Result result =
            try_call<&Driver::GraphDebugDotPrint>(native_, path.c_str(), sys::graph_debug_dot_flags_verbose);
        result != sys::success)
        fail(result, name_of<&Driver::GraphDebugDotPrint>(), text("Check that {} can be written.", path));
}

} // namespace latecu
