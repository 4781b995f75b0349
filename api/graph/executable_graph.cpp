// Instantiating, launching and updating graphs.
#include "api/core/capture.hpp"
#include "api/core/deferring_mutex.hpp"
#include "api/graph/graph.hpp"
#include "api/kernel/launch.hpp"
#include "support/host/host.hpp"

namespace latecu {

using namespace detail;

namespace {

/// Holds what a graph's nodes point to until its last run is done. The driver runs one executable graph at a time,
/// whatever the streams, so one event can stand for all the runs.
///
/// The driver's user objects are meant for this, but they are released at an unspecified time, on a thread that may not
/// free anything.
class GraphRuns final : public Owned<&Driver::EventDestroy_v2> {
public:
    using Owned::Owned;

    /// The context must be current.
    static Retained<GraphRuns> make(ContextRef context, KeepAliveSet kept) {
        destroy_deferred_at_unload();
        auto runs = make_resource<GraphRuns>(Access::anchor(context));
        runs->handle = ask<sys::Event, &Driver::EventCreate>(sys::event_disable_timing);
        runs->kept = std::move(kept);
        return runs;
    }

    /// Records that the graph was just launched on `stream`.
    void note_launch(sys::Stream stream) {
        awaited_stream = stream;
        if (const sys::Result result = try_call<&Driver::EventRecord>(handle, stream); result != sys::success) {
            // Nothing would tell when this run is over.
            static_cast<void>(try_call<&Driver::StreamSynchronize>(stream));
            fail(result, name_of<&Driver::EventRecord>());
        }
    }

    Cost cost() const noexcept override { return Cost::slow; }

    KeepAliveSet kept;

private:
    bool prepare_to_destroy() noexcept override {
        const sys::Result state = awaited_stream != nullptr ? try_call<&Driver::EventQuery>(handle) : sys::success;
        if (state == sys::error_not_ready && !host::is_being_unloaded())
            return false;
        // A failure most often means that the context is lost, and the run with it. If not, this waits.
        if (state != sys::success)
            call_or_report<&Driver::EventSynchronize>(handle);
        return true;
    }
};

/// Its parent is the graph that it was made from, because updates name nodes by that graph's handles.
class ExecutableResource final : public Owned<&Driver::GraphExecDestroy> {
public:
    explicit ExecutableResource(GraphRef graph) noexcept : Owned(Access::anchor(graph)), source(graph.native()) {}

    /// Null if the executable graph is foreign.
    static ExecutableResource* of(const ExecutableGraphBase& graph) noexcept {
        return dynamic_cast<ExecutableResource*>(Access::anchor(graph).resource);
    }

    void disown() noexcept override {
        Owned::disown();
        runs->kept.keep_until_exit();
    }

    const sys::Graph source;
    /// What the source kept when it was instantiated. Updating a node brings its first kernel back into use.
    KeepAliveSet original;
    DeferringMutex mutex;
    Retained<GraphRuns> runs;
};

/// Guards an operation on an executable graph: the driver requires its callers to serialise those.
class ExecutableGraphLock {
public:
    explicit ExecutableGraphLock(const ExecutableGraphBase& graph)
        : guard_(graph), own_(ExecutableResource::of(graph)) {
        if (own_ != nullptr)
            lock_ = std::unique_lock(own_->mutex);
    }

    ExecutableResource* own() const noexcept { return own_; }

private:
    ContextGuard guard_;
    ExecutableResource* own_;
    std::unique_lock<DeferringMutex> lock_;
};

void require_stream_for(const ExecutableGraphBase& graph, const StreamBase& stream, const char* operation) {
    require_usable(stream);
    if (Access::anchor(stream).context != Access::anchor(graph).context)
        refuse(operation, "the graph and the stream belong to different contexts", sys::error_invalid_handle);
    refuse_if_capturing(stream, operation, "an executable graph; use add_child()");
}

const char* explain(sys::GraphExecUpdateResult why) {
    switch (why) {
    case sys::graph_exec_update_error_topology_changed:
        return "The graphs differ in their nodes or dependencies";
    case sys::graph_exec_update_error_node_type_changed:
        return "A node is of another kind";
    case sys::graph_exec_update_error_function_changed:
    case sys::graph_exec_update_error_unsupported_function_change:
        return "A node has a kernel that cannot replace the old one";
    case sys::graph_exec_update_error_attributes_changed:
        return "A kernel has other launch attributes, or is cooperative in only one of the graphs";
    default:
        return "A node differs in what the driver cannot update, such as a copy's kinds of memory or a 2D fill's size";
    }
}

void update_from(sys::GraphExec executable, sys::Graph graph) {
    sys::GraphExecUpdateResultInfo info{};
    const bool newer = has<&Driver::GraphExecUpdate_v2>();
    const sys::Result result =
        newer ? try_call<&Driver::GraphExecUpdate_v2>(executable, graph, &info)
              : try_call<&Driver::GraphExecUpdate>(executable, graph, &info.errorNode, &info.result);
    const char* const function = newer ? name_of<&Driver::GraphExecUpdate_v2>() : name_of<&Driver::GraphExecUpdate>();
    if (result == sys::error_graph_exec_update_failure)
        fail(result, function, text("{}; make a new ExecutableGraph.", explain(info.result)));
    check(result, function);
}

} // namespace

ExecutableGraph::ExecutableGraph(GraphRef graph, const ExecutableGraphOptions& options) {
    const ContextGuard guard(graph);
    if (options.node_priorities)
        require_version("ExecutableGraph", "node_priorities", 11070);
    auto executable = make_resource<ExecutableResource>(graph);
    executable->original = keep_alive_set_of(graph);
    executable->runs = GraphRuns::make(graph.context(), executable->original);
    executable->handle = ask<sys::GraphExec, &Driver::GraphInstantiateWithFlags>(
        graph.native(), options.node_priorities ? sys::graph_instantiate_flag_use_node_priority : 0U);
    adopt(*this, std::move(executable));
}

ExecutableGraphRef ExecutableGraphRef::from_native(ContextRef context, sys::GraphExec graph) {
    return borrow<ExecutableGraphRef>(graph, context);
}

void StreamBase::launch(ExecutableGraphRef graph) const {
    bool runs_callables = false;
    {
        const ExecutableGraphLock access(graph);
        require_stream_for(graph, *this, "launch");
        call<&Driver::GraphLaunch>(graph.native(), native_);
        if (access.own() != nullptr) {
            access.own()->runs->note_launch(native_);
            runs_callables = access.own()->runs->kept.has_callables();
        }
    }
    // A stream callback keeps the plugin loaded until it has run, and so until the graph's callables have.
    if (runs_callables && PluginPin::is_needed())
        enqueue([] {});
}

void ExecutableGraphBase::upload(StreamRef stream) const {
    const ExecutableGraphLock access(*this);
    require_stream_for(*this, stream, "upload");
    call<&Driver::GraphUpload>(native_, stream.native());
}

void ExecutableGraphBase::update(GraphRef graph) const {
    require_usable(graph);
    const ContextGuard guard(*this);
    KeepAliveSet kept = keep_alive_set_of(graph);
    ExecutableResource* const own = ExecutableResource::of(*this);
    if (own == nullptr) {
        kept.keep_until_exit();
        return update_from(native_, graph.native());
    }
    kept.add(own->original);
    // Made and dropped outside the lock: either can destroy a callable, whose destructor is the user's code.
    Retained<GraphRuns> runs = GraphRuns::make(context(), std::move(kept));
    const std::scoped_lock lock(own->mutex);
    update_from(native_, graph.native());
    std::swap(own->runs, runs);
}

void ExecutableGraphBase::update_kernel(GraphNode node, const LaunchConfig* config, void** pointers) const {
    const ExecutableGraphLock access(*this);
    if (!node)
        refuse_empty("node");
    if (access.own() != nullptr && node.graph_ != access.own()->source)
        refuse("update", "the node is not of the graph that this executable graph was made from");
    std::optional<sys::KernelNodeParams> parameters = kernel_parameters(node.native());
    if (!parameters || (config != nullptr && !check_shape(*config)))
        refuse("update", "a node cannot be updated from or to a grid of no blocks");
    if (config != nullptr) {
        if (config->cooperative || has_attributes(*config))
            refuse("update", "only a node's grid, block, shared memory and arguments can change; leave out the rest");
        parameters = kernel_parameters(parameters->func, *config, pointers);
    }
    parameters->kernelParams = pointers;
    parameters->extra = nullptr;

    if (has<&Driver::GraphExecKernelNodeSetParams_v2>())
        return call<&Driver::GraphExecKernelNodeSetParams_v2>(native_, node.native(), &*parameters);
    const sys::KernelNodeParams_v1 old = as_v1(*parameters);
    call<&Driver::GraphExecKernelNodeSetParams>(native_, node.native(), &old);
}

} // namespace latecu
