// The kernels and the parameters from which questions build their graphs.
#include "builder.hpp"

#include <algorithm>
#include <map>

namespace differential {
namespace {

constexpr const char* graph_ptx = R"(
.version 7.0
.target sm_52
.address_size 64
.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);
.visible .entry digit(.param .u64 number, .param .u64 value) {
    .reg .b64 %at; .reg .b32 %old, %new;
    ld.param.u64 %at, [number];
    ld.param.u32 %new, [value];
    ld.u32 %old, [%at];
    mad.lo.u32 %new, %old, 10, %new;
    st.u32 [%at], %new;
    ret;
}
.visible .entry count_down(.param .u64 counter, .param .u64 condition) {
    .reg .b64 %at, %handle; .reg .b32 %count;
    ld.param.u64 %at, [counter];
    ld.param.u64 %handle, [condition];
    ld.u32 %count, [%at];
    {
        .param .b64 first; .param .b32 second;
        st.param.b64 [first], %handle;
        st.param.b32 [second], %count;
        call.uni cudaGraphSetConditional, (first, second);
    }
    sub.u32 %count, %count, 1;
    st.u32 [%at], %count;
    ret;
}
)";

sys::Module module_of(const Rig& rig) {
    static std::map<unsigned long long, sys::Module> by_context;
    unsigned long long id = 0;
    MUST(CtxGetId(rig.context, &id));
    if (!by_context.contains(id))
        by_context[id] = Rig::new_module(graph_ptx);
    return by_context[id];
}

sys::GraphNodeParams zeros(sys::GraphNodeType type) {
    sys::GraphNodeParams node;
    std::memset(&node, 0, sizeof node);
    node.type = type;
    return node;
}

void do_nothing(void*) {}

} // namespace

sys::StreamBatchMemOpParams write_of(sys::Deviceptr where, unsigned value) {
    sys::StreamBatchMemOpParams operation = wait_for(where, value, 0);
    operation.operation = sys::stream_mem_op_write_value_32;
    return operation;
}

sys::StreamBatchMemOpParams wait_for(sys::Deviceptr where, unsigned value, unsigned flags) {
    sys::StreamBatchMemOpParams operation;
    std::memset(&operation, 0, sizeof operation);
    operation.waitValue.operation = sys::stream_mem_op_wait_value_32;
    operation.waitValue.address = where;
    operation.waitValue.value = value;
    operation.waitValue.flags = flags;
    return operation;
}

Builder::Builder(Rig& owner) : rig(&owner), graph(make(cu().GraphCreate, 0)), module_(module_of(owner)) {
    MUST(MemsetD32Async(owner.words, 0, 1, owner.stream));
}

Builder Builder::in(sys::Graph other) const {
    Builder builder = *this;
    builder.graph = other;
    builder.exec = nullptr;
    builder.last = nullptr;
    return builder;
}

sys::GraphNodeParams Builder::params(sys::GraphNodeType type) {
    sys::GraphNodeParams node = zeros(type);
    switch (type) {
    case sys::graph_node_type_kernel:
        return digit(1);
    case sys::graph_node_type_memcpy: {
        sys::Memcpy3d& copy = node.memcpy.copyParams;
        node.memcpy.copyCtx = rig->context;
        copy.srcMemoryType = copy.dstMemoryType = sys::memorytype_device;
        copy.srcDevice = rig->words + 64;
        copy.dstDevice = rig->words + 128;
        copy.WidthInBytes = copy.Height = copy.Depth = 1;
        return node;
    }
    case sys::graph_node_type_memset:
        node.memset = {rig->words, 0, 2, 4, 1, 1, rig->context};
        return node;
    case sys::graph_node_type_host:
        node.host.fn = do_nothing;
        return node;
    case sys::graph_node_type_graph: {
        Builder inner = in(make(cu().GraphCreate, 0));
        inner.add(digit(3));
        return child(inner.graph);
    }
    case sys::graph_node_type_wait_event:
    case sys::graph_node_type_event_record:
        return with_event(type, Rig::new_event());
    case sys::graph_node_type_mem_alloc:
        return allocation();
    case sys::graph_node_type_mem_free: {
        Builder owner = in(make(cu().GraphCreate, 0));
        owner.add(allocation());
        owner.run();
        return free_of(owner.added.alloc.dptr);
    }
    case sys::graph_node_type_batch_mem_op:
        return batch({write_of(rig->words, 4)});
    case sys::graph_node_type_conditional:
        return conditional(new_handle(), sys::graph_cond_type_if, 1);
    default:
        return node;
    }
}

sys::GraphNodeParams Builder::kernel(const char* name, std::uint64_t first, std::uint64_t second) {
    Arguments& arguments = arguments_.emplace_back();
    arguments = {{first, second}, {&arguments.values[0], &arguments.values[1]}};
    sys::GraphNodeParams node = zeros(sys::graph_node_type_kernel);
    node.kernel.func = make(cu().ModuleGetFunction, module_, name);
    node.kernel.gridDimX = node.kernel.gridDimY = node.kernel.gridDimZ = 1;
    node.kernel.blockDimX = node.kernel.blockDimY = node.kernel.blockDimZ = 1;
    node.kernel.kernelParams = arguments.list;
    return node;
}

sys::GraphNodeParams Builder::digit(unsigned value, sys::Deviceptr where) {
    return kernel("digit", where ? where : rig->words, value);
}

sys::GraphNodeParams Builder::count_down(sys::GraphConditionalHandle handle) {
    return kernel("count_down", rig->words + 4, handle);
}

sys::GraphNodeParams Builder::conditional(sys::GraphConditionalHandle handle, sys::GraphConditionalNodeType type,
                                          unsigned size) const {
    sys::GraphNodeParams node = zeros(sys::graph_node_type_conditional);
    node.conditional = {handle, type, size, nullptr, rig->context};
    return node;
}

sys::GraphNodeParams Builder::batch(std::vector<sys::StreamBatchMemOpParams> operations) {
    sys::GraphNodeParams node = zeros(sys::graph_node_type_batch_mem_op);
    node.memOp.ctx = rig->context;
    node.memOp.count = static_cast<unsigned>(operations.size());
    node.memOp.paramArray = operations_.emplace_back(std::move(operations)).data();
    return node;
}

sys::GraphNodeParams Builder::allocation(std::size_t bytes) {
    sys::GraphNodeParams node = zeros(sys::graph_node_type_mem_alloc);
    node.alloc.poolProps.allocType = sys::mem_allocation_type_pinned;
    node.alloc.poolProps.location = device_0;
    node.alloc.bytesize = bytes;
    return node;
}

sys::GraphNodeParams Builder::free_of(sys::Deviceptr memory) {
    sys::GraphNodeParams node = zeros(sys::graph_node_type_mem_free);
    node.free.dptr = memory;
    return node;
}

sys::GraphNodeParams Builder::child(sys::Graph which, sys::GraphChildGraphNodeOwnership ownership) {
    sys::GraphNodeParams node = zeros(sys::graph_node_type_graph);
    node.graph.graph = which;
    node.graph.ownership = ownership;
    return node;
}

sys::GraphNodeParams Builder::with_event(sys::GraphNodeType type, sys::Event event) {
    sys::GraphNodeParams node = zeros(type);
    node.eventWait.event = event;
    return node;
}

sys::GraphConditionalHandle Builder::new_handle(unsigned value, unsigned flags) const {
    return make(cu().GraphConditionalHandleCreate, graph, rig->context, value, flags);
}

sys::Result Builder::try_add(const sys::GraphNodeParams& node, const Nodes& after) {
    std::memcpy(&added, &node, sizeof node);
    return cu().GraphAddNode(&last, graph, after.data(), after.size(), &added);
}

sys::GraphNode Builder::add(const sys::GraphNodeParams& node, const Nodes& after) {
    must(try_add(node, after), "adding a node");
    return last;
}

sys::GraphNode Builder::append(const sys::GraphNodeParams& node) {
    return add(node, last ? Nodes{last} : Nodes{});
}

sys::Result Builder::capture(const std::function<void()>& calls) {
    MUST(StreamBeginCapture_v2(rig->stream, sys::stream_capture_mode_relaxed));
    try {
        calls();
    } catch (const std::exception&) {
        cu().StreamEndCapture(rig->stream, unread);
        throw;
    }
    return cu().StreamEndCapture(rig->stream, &graph);
}

sys::Result Builder::instantiate(unsigned long long flags) {
    return cu().GraphInstantiateWithFlags(&exec, graph, flags);
}

std::string Builder::run() {
    sys::Result result = exec ? sys::success : instantiate();
    if (result == sys::success)
        result = cu().GraphLaunch(exec, rig->stream);
    if (result != sys::success)
        return "error " + std::to_string(result);
    const unsigned number = Rig::read_word(rig->words);
    MUST(MemsetD32Async(rig->words, 0, 1, rig->stream));
    return std::to_string(number);
}

std::string Builder::update_from(const Builder& other) const {
    sys::GraphExecUpdateResultInfo info{};
    const sys::Result result = cu().GraphExecUpdate_v2(exec, other.graph, &info);
    return std::to_string(result) + '/' + std::to_string(info.result) + '/' +
           std::to_string(other.position(info.errorNode)) + '/' + std::to_string(other.position(info.errorFromNode));
}

void Builder::set_counter(unsigned value) const {
    MUST(MemsetD32Async(rig->words + 4, value, 1, rig->stream));
}

Nodes Builder::nodes() const {
    std::size_t count = 0;
    MUST(GraphGetNodes(graph, nullptr, &count));
    Nodes all(count);
    if (count > 0)
        MUST(GraphGetNodes(graph, all.data(), &count));
    return all;
}

long long Builder::position(sys::GraphNode node) const {
    const Nodes all = nodes();
    const auto found = std::ranges::find(all, node);
    return !node ? -1 : found == all.end() ? -2 : found - all.begin();
}

std::string Builder::outline() const {
    Answer answer;
    for (const sys::GraphNode node : nodes()) {
        sys::GraphNodeType type{};
        MUST(GraphNodeGetType(node, &type));
        answer << type;
    }
    sys::GraphNode from[32], to[32];
    sys::GraphEdgeData data[32];
    std::size_t count = 32;
    MUST(GraphGetEdges_v2(graph, from, to, data, &count));
    for (std::size_t i = 0; i < count; ++i) {
        answer << std::to_string(position(from[i])) + '>' + std::to_string(position(to[i]));
        if (data[i].from_port != 0 || data[i].type != 0)
            answer << "port" << data[i].from_port << "type" << data[i].type;
    }
    return '[' + std::string(answer) + ']';
}

} // namespace differential
