// Building a graph by hand.
#include "api/copy/copy.hpp"
#include "api/copy/fill.hpp"
#include "api/copy/transfer.hpp"
#include "api/graph/graph.hpp"
#include "api/kernel/launch.hpp"
#include "api/stream/callback.hpp"

#include <unordered_set>

namespace latecu {

using namespace detail;

/// The steps of adding a node: checks its dependencies, and makes the graph's context current meanwhile.
class GraphBase::NewNode {
public:
    NewNode(const GraphBase& graph, const Dependencies& after) : guard_(graph), graph_(graph) {
        std::unordered_set<sys::GraphNode> seen(after.size());
        for (const GraphNode node : after) {
            if (!node)
                refuse_empty("node to wait for");
            if (node.graph_ != graph.native())
                refuse("graph", "a node can wait only for nodes of its own graph");
            // The driver refuses a node that is named twice. The order stays, since an update pairs edges by it.
            if (seen.insert(node.native()).second)
                after_.push_back(node.native());
        }
    }

    /// Comes before the node is added, so that no failure can leave one that points to nothing.
    void keep_alive(KeepAliveSet resources) const {
        if (GraphResource* const own = GraphResource::of(graph_))
            own->kept.add(resources);
        else
            resources.keep_until_exit();
    }

    void keep_alive(Retained<> resource) const {
        KeepAliveSet one;
        one.add(std::move(resource));
        keep_alive(std::move(one));
    }

    template <auto entry, class... Args>
    GraphNode add(Args... arguments) const {
        const auto* const after = after_.empty() ? nullptr : after_.data();
        return {ask<sys::GraphNode, entry>(graph_.native(), after, after_.size(), arguments...), graph_.native()};
    }

private:
    ContextGuard guard_;
    const GraphBase& graph_;
    std::vector<sys::GraphNode> after_;
};

namespace {

void refuse_pageable(const char* operation, const Region& region) {
    if (region.kind == MemoryKind::pageable)
        refuse(operation, "a graph cannot use pageable memory; use a PinnedBuffer");
}

/// For work that no single node can do: captures it from a stream, and adds that as a child graph.
template <class Work>
GraphNode add_as_on_a_stream(const GraphBase& graph, const Dependencies& after, Work work) {
    const Stream stream(graph.context());
    return graph.add_child(after, Graph::capture(stream, [&] { work(stream); }));
}

void set_attributes(sys::GraphNode node, const std::vector<sys::LaunchAttribute>& attributes) {
    try {
        for (const sys::LaunchAttribute& attribute : attributes)
            call<&Driver::GraphKernelNodeSetAttribute>(node, attribute.id, &attribute.value);
    } catch (const Error&) {
        call_or_report<&Driver::GraphDestroyNode>(node);
        throw;
    }
}

/// The parameters of the one node that fills a region, if one can.
std::optional<sys::MemsetNodeParams> describe_fill(const Region& to, std::span<const std::byte> value) {
    const std::optional<Word> word = repeating_word(to, value);
    if (!word || on_host(to))
        return std::nullopt;
    const Layout& layout = to.layout;
    const sys::Deviceptr address = device_address(to.address);
    if (is_contiguous(to))
        return sys::MemsetNodeParams{address, 0, word->value, word->size, span_bytes(layout) / word->size, 1};
    if (layout.extent.depth > 1 || layout.pitch.row > largest_pitch)
        return std::nullopt;
    return sys::MemsetNodeParams{
        address, layout.pitch.row, word->value, word->size, layout.row_bytes() / word->size, layout.extent.height};
}

} // namespace

GraphNode GraphBase::kernel_node(const Dependencies& after, const KernelBase& kernel, const LaunchConfig& config,
                                 void** pointers) const {
    const NewNode node(*this, after);
    require_usable(kernel);
    if (config.attributes.overlap_previous || config.attributes.triggered || config.attributes.started)
        refuse("add_kernel", "overlap_previous, triggered and started are for launches on a stream; capture those");
    if (!check_shape(config))
        return add_empty(after);
    // The kernel may be of another context than the graph.
    const ContextGuard guard(kernel);
    const std::vector<sys::LaunchAttribute> attributes = attributes_of(config, kernel.context());
    node.keep_alive(Retained<>::retain(Access::anchor(kernel).resource));

    const sys::KernelNodeParams parameters = kernel_parameters(kernel.native(), config, pointers);
    const sys::KernelNodeParams_v1 old = as_v1(parameters);
    try {
        const GraphNode added = has<&Driver::GraphAddKernelNode_v2>()
                                    ? node.add<&Driver::GraphAddKernelNode_v2>(&parameters)
                                    : node.add<&Driver::GraphAddKernelNode>(&old);
        set_attributes(added.native(), attributes);
        return added;
    } catch (const Error& error) {
        fail_launch(error.code(), error.function(), kernel, config);
    }
}

GraphNode GraphBase::copy_node(const Dependencies& after, const Region& from, const Region& to) const {
    const NewNode node(*this, after);
    const auto [source, target] = match_for_copy(from, to);
    refuse_pageable("add_copy", from);
    refuse_pageable("add_copy", to);
    if (source.layout.count() == 0)
        return add_empty(after);
    if (!is_describable(source) || !is_describable(target))
        return add_as_on_a_stream(*this, after, [&](StreamRef stream) { detail::copy(from, to, &stream); });
    if (crosses_layers(source, target))
        refuse("add_copy", "a copy between the layers of one array takes two nodes, and a DeviceBuffer between them");
    const sys::Memcpy3d parameters = describe(source, target);
    return node.add<&Driver::GraphAddMemcpyNode>(&parameters, anchor_.context);
}

GraphNode GraphBase::fill_node(const Dependencies& after, const Region& to, std::span<const std::byte> value) const {
    const NewNode node(*this, after);
    check_fill(to, value.size());
    refuse_pageable("add_fill", to);
    if (to.layout.count() == 0)
        return add_empty(after);
    if (const std::optional<sys::MemsetNodeParams> parameters = describe_fill(to, value))
        return node.add<&Driver::GraphAddMemsetNode>(&*parameters, anchor_.context);
    return add_as_on_a_stream(*this, after, [&](StreamRef stream) { detail::fill(to, value, &stream); });
}

GraphNode GraphBase::host_node(const Dependencies& after, Callback* callback) const {
    std::unique_ptr<Callback> owned(callback);
    const NewNode node(*this, after);
    const auto function = make_resource<HostFunction>(std::move(owned));
    node.keep_alive(function);
    const sys::HostNodeParams parameters{&HostFunction::run, function.get()};
    return node.add<&Driver::GraphAddHostNode>(&parameters);
}

GraphNode GraphBase::add_child(const Dependencies& after, GraphRef child) const {
    const NewNode node(*this, after);
    require_usable(child);
    if (child.native() == native_)
        refuse("add_child", "a graph cannot be its own child");
    node.keep_alive(keep_alive_set_of(child));
    return node.add<&Driver::GraphAddChildGraphNode>(child.native());
}

GraphNode GraphBase::add_empty(const Dependencies& after) const {
    return NewNode(*this, after).add<&Driver::GraphAddEmptyNode>();
}

} // namespace latecu
