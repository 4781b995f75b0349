// What graphs, captures and executable graphs share.
#pragma once

#include "api/core/owned.hpp"

#include <latecu/graph.hpp>

#include <map>
#include <optional>

namespace latecu::detail {

/// The modules and callables that a graph's nodes point to, each once.
class KeepAliveSet {
public:
    KeepAliveSet() = default;
    KeepAliveSet(const KeepAliveSet&) = default;
    KeepAliveSet(KeepAliveSet&&) = default;
    KeepAliveSet& operator=(const KeepAliveSet&) = default;
    KeepAliveSet& operator=(KeepAliveSet&&) = default;
    ~KeepAliveSet();

    void add(Retained<> resource);
    void add(const KeepAliveSet& others);

    bool has_callables() const noexcept { return has_callables_; }

    /// For a graph that latecu does not own, and so cannot see destroyed. Leaves this empty.
    void keep_until_exit() noexcept;

private:
    std::map<const Resource*, Retained<>> resources_;
    bool has_callables_ = false;
};

class GraphResource final : public Owned<&Driver::GraphDestroy> {
public:
    using Owned::Owned;

    /// Null if the graph is foreign.
    static GraphResource* of(const GraphBase& graph) noexcept {
        return dynamic_cast<GraphResource*>(Access::anchor(graph).resource);
    }

    void disown() noexcept override {
        Owned::disown();
        kept.keep_until_exit();
    }

    KeepAliveSet kept;

private:
    /// A graph is only a description, which the driver keeps outside any context.
    void destroy_after_reset() noexcept override { destroy(); }
};

/// What a graph keeps alive now; nothing if it is foreign.
KeepAliveSet keep_alive_set_of(const GraphBase& graph);

/// The launch that a node makes, or nothing if it is another kind of node.
std::optional<sys::KernelNodeParams> kernel_parameters(sys::GraphNode node);

/// The driver's form of a launch that has passed check_shape().
sys::KernelNodeParams kernel_parameters(sys::Function function, const LaunchConfig& config, void** pointers) noexcept;

/// The same as drivers before CUDA 12 take it.
sys::KernelNodeParams_v1 as_v1(const sys::KernelNodeParams& parameters) noexcept;

} // namespace latecu::detail
