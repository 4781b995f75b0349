// Graphs: work that is described once and launched many times, for much less than its parts would cost.
// A graph keeps its modules and callables alive. Its buffers must outlive it, and every run of it.
#pragma once

#include <latecu/stream.hpp>

#include <string>
#include <vector>

namespace latecu {

class GraphRef;

/// One step of a graph, as a plain value. It is valid while the graph, or an ExecutableGraph made from it, lives.
class GraphNode {
public:
    GraphNode() = default;

    sys::GraphNode native() const noexcept { return node_; }
    explicit operator bool() const noexcept { return node_ != nullptr; }

    friend bool operator==(const GraphNode&, const GraphNode&) = default;

private:
    friend class GraphBase;
    friend class ExecutableGraphBase;

    GraphNode(sys::GraphNode node, sys::Graph graph) noexcept : node_(node), graph_(graph) {}

    sys::GraphNode node_ = nullptr;
    sys::Graph graph_ = nullptr;
};

/// A node that launches a kernel which takes Params.
template <class... Params>
class KernelNode : public GraphNode {
public:
    KernelNode() = default;

private:
    friend class GraphBase;

    explicit KernelNode(GraphNode node) noexcept : GraphNode(node) {}
};

/// The nodes that a new one waits for: `{}`, `{upload, clear}` or a vector.
using Dependencies = std::vector<GraphNode>;

/// What a Graph and a GraphRef can do. As with a container, one thread at a time may use it while it is changed.
class GraphBase : public detail::ContextObject<sys::Graph> {
public:
    /// As Stream::launch(); the arguments are copied now. Of the attributes, those that order launches on a stream
    /// (`overlap_previous`, `triggered`, `started`) are refused.
    template <class... Params>
    KernelNode<Params...> add_kernel(const Dependencies& after, const Kernel<Params...>& kernel,
                                     const LaunchConfig& config, detail::ArgumentFor<Params>... arguments) const {
        void* pointers[] = {&arguments.value..., nullptr};
        return KernelNode<Params...>(kernel_node(after, kernel, config, pointers));
    }

    /// As Stream::copy(), of what the source holds at each run. Neither side may be pageable.
    template <class From, class To>
        requires detail::Copyable<From, To>
    GraphNode add_copy(const Dependencies& after, From&& from, To&& to) const {
        return copy_node(after, detail::region_of(from), detail::region_of(to));
    }

    /// As Stream::fill(). The memory may not be pageable.
    template <class To, class Value = detail::FillValue<To>>
        requires detail::Fillable<To, Value>
    GraphNode add_fill(const Dependencies& after, To&& to, const Value& value) const {
        const auto element = detail::fill_element<To>(value);
        return fill_node(after, detail::region_of(to), detail::fill_bytes<To>(element));
    }

    /// As Stream::enqueue(), once each run. The executable graphs made from this one share the callable.
    template <class Callable>
        requires std::is_invocable_v<Callable&>
    GraphNode add_callback(const Dependencies& after, Callable callable) const {
        return host_node(after, new detail::CallbackFor<Callable>(std::move(callable)));
    }

    /// Runs the whole of `child` as it is now. It may be changed or destroyed afterwards.
    GraphNode add_child(const Dependencies& after, GraphRef child) const;

    /// Does nothing, but lets many nodes wait for many others through one.
    GraphNode add_empty(const Dependencies& after) const;

    /// The nodes, not counting those inside children.
    std::vector<GraphNode> nodes() const;

    /// Those that launch `kernel`: the way to the launches in a captured graph.
    template <class... Params>
    std::vector<KernelNode<Params...>> nodes(const Kernel<Params...>& kernel) const {
        std::vector<KernelNode<Params...>> typed;
        for (const GraphNode node : nodes_of(kernel))
            typed.push_back(KernelNode<Params...>(node));
        return typed;
    }

    /// Writes a file for Graphviz, with every node's parameters.
    void write_dot(const std::string& path) const;

protected:
    LATECU_DETAIL_BASE(GraphBase, "graph");

private:
    class NewNode;

    GraphNode kernel_node(const Dependencies& after, const KernelBase& kernel, const LaunchConfig& config,
                          void** pointers) const;
    GraphNode copy_node(const Dependencies& after, const detail::Region& from, const detail::Region& to) const;
    GraphNode fill_node(const Dependencies& after, const detail::Region& to, std::span<const std::byte> value) const;
    /// Takes ownership, even if it throws.
    GraphNode host_node(const Dependencies& after, detail::Callback* callback) const;
    std::vector<GraphNode> nodes_of(const KernelBase& kernel) const;
};

/// A graph that someone else keeps alive.
class GraphRef : public GraphBase {
public:
    LATECU_DETAIL_REF(GraphRef, GraphBase);

    /// latecu cannot tell when such a graph dies, so modules and callables that are added to it live until exit.
    static GraphRef from_native(ContextRef context, sys::Graph graph);
};

/// The description of some work. Needs Feature::graphs. After release(), its modules and callables live until exit.
class Graph : public detail::Owner<GraphBase> {
public:
    Graph() = default;

    /// A graph with no nodes yet.
    explicit Graph(ContextRef context);

    /// Calls `work`, and records instead of running what this thread gives meanwhile to `stream`, and to streams that
    /// wait for it; it must wait for those in turn. If `work` throws, the capture ends and the stream is usable again.
    ///
    /// Pageable copies, allocation and callbacks that take a status throw there, as does anything that would block.
    /// Objects that die on this thread meanwhile are freed afterwards. No kernel may use a texture or surface
    /// reference.
    template <class Work>
        requires std::is_invocable_v<Work&>
    static Graph capture(StreamRef stream, Work&& work) {
        auto call = [&work] { static_cast<void>(work()); };
        return capture(stream, &call, [](void* erased) { (*static_cast<decltype(call)*>(erased))(); });
    }

private:
    static Graph capture(StreamRef stream, void* work, void (*run)(void*));
};

/// What an ExecutableGraph and an ExecutableGraphRef can do, besides being passed to Stream::launch().
/// Updates leave alone the runs that are already launched, and the Graph.
class ExecutableGraphBase : public detail::ContextObject<sys::GraphExec> {
public:
    /// Gives new arguments to a node of the graph that this was made from, with the grid that it has in that graph.
    template <class... Params>
    void update(const KernelNode<Params...>& node, detail::ArgumentFor<Params>... arguments) const {
        void* pointers[] = {&arguments.value..., nullptr};
        update_kernel(node, nullptr, pointers);
    }

    /// The same with a new grid, block and shared memory size. The node's cluster and attributes cannot change, and
    /// must be left out.
    template <class... Params>
    void update(const KernelNode<Params...>& node, const LaunchConfig& config,
                detail::ArgumentFor<Params>... arguments) const {
        void* pointers[] = {&arguments.value..., nullptr};
        update_kernel(node, &config, pointers);
    }

    /// Takes the parameters from a graph of the same structure, such as a new capture of the same code. That is
    /// quicker than making a new ExecutableGraph. Throws sys::error_graph_exec_update_failure if they differ too much:
    /// in a copy's kinds of memory, a 2D fill's size, or whether a launch is cooperative, for example.
    void update(GraphRef graph) const;

    /// Sends the graph to the device in the stream's order, which the first launch would otherwise do.
    void upload(StreamRef stream) const;

protected:
    LATECU_DETAIL_BASE(ExecutableGraphBase, "executable graph");

private:
    void update_kernel(GraphNode node, const LaunchConfig* config, void** pointers) const;
};

/// An executable graph that someone else keeps alive.
class ExecutableGraphRef : public ExecutableGraphBase {
public:
    LATECU_DETAIL_REF(ExecutableGraphRef, ExecutableGraphBase);

    static ExecutableGraphRef from_native(ContextRef context, sys::GraphExec graph);
};

struct ExecutableGraphOptions {
    /// Whether kernels run at their own priorities rather than at the launching stream's. CUDA 11.7.
    bool node_priorities = false;
};

/// A graph made ready to launch. Destroying it does not wait: its modules and callables stay until its last run by
/// Stream::launch() is done. After release(), they live until exit.
class ExecutableGraph : public detail::Owner<ExecutableGraphBase> {
public:
    ExecutableGraph() = default;

    /// Instantiates `graph` as it is now. It may be changed or destroyed afterwards.
    explicit ExecutableGraph(GraphRef graph, const ExecutableGraphOptions& options = {});
};

} // namespace latecu
