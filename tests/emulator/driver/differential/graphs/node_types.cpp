// What can be done with each type of node. An answer has one word for each type, in the order of `node_types`.
#include "builder.hpp"

namespace differential {
namespace {

using namespace latecu::sys;
using Type = GraphNodeType;

constexpr Type node_types[] = {graph_node_type_kernel,     graph_node_type_memcpy,       graph_node_type_memset,
                               graph_node_type_host,       graph_node_type_graph,        graph_node_type_empty,
                               graph_node_type_wait_event, graph_node_type_event_record, graph_node_type_mem_alloc,
                               graph_node_type_mem_free,   graph_node_type_batch_mem_op, graph_node_type_conditional};

std::string word(const std::string& text) {
    std::string joined = text;
    for (char& each : joined)
        each = each == ' ' ? '/' : each;
    return joined;
}

/// `ask` gets a graph with one node of the type.
Question of_each_type(const char* name, void (*ask)(Answer&, Builder&, Type)) {
    return {name, [ask](Rig& rig) {
                Answer all;
                for (const Type type : node_types) {
                    Answer answer;
                    Builder builder(rig);
                    builder.add(builder.params(type));
                    ask(answer, builder, type);
                    all << word(answer);
                }
                return std::string(all);
            }};
}

// Adds a node to a graph that a node of `outer` owns.
void add_nested(Answer& answer, Builder& outer, Graph nested, Type type) {
    Builder inner = outer.in(nested);
    GraphConditionalHandle handle = 0;
    if (type == graph_node_type_conditional)
        answer << cu().GraphConditionalHandleCreate(&handle, nested, outer.rig->context, 0, 0);
    answer << inner.try_add(type == graph_node_type_conditional ? inner.conditional(handle, graph_cond_type_if, 1)
                                                                : inner.params(type));
    GraphInstantiateParams params{};
    answer << cu().GraphInstantiateWithParams(unread, outer.graph, &params) << params.result_out;
}

Graph add_body(Builder& outer) {
    outer.add(outer.params(graph_node_type_conditional));
    return outer.added.conditional.phGraph_out[0];
}

Graph add_child(Builder& outer) {
    Graph embedded = nullptr;
    MUST(GraphChildGraphNodeGetGraph(outer.add(outer.params(graph_node_type_graph)), &embedded));
    return embedded;
}

void typed_getters(Answer& answer, Builder& one, Type) {
    std::string codes;
    for (const Result result :
         {cu().GraphKernelNodeGetParams_v2(one.last, unread), cu().GraphChildGraphNodeGetGraph(one.last, unread),
          cu().GraphEventWaitNodeGetEvent(one.last, unread), cu().GraphEventRecordNodeGetEvent(one.last, unread),
          cu().GraphMemAllocNodeGetParams(one.last, unread), cu().GraphMemFreeNodeGetParams(one.last, unread),
          cu().GraphBatchMemOpNodeGetParams(one.last, unread),
          cu().GraphKernelNodeGetAttribute(one.last, launch_attribute_priority, unread)})
        codes += std::to_string(result);
    answer << codes;
}

void spoil_bytes(Answer& answer, Builder& one, Type type) {
    for (const std::size_t offset : {offsetof(GraphNodeParams, reserved0), offsetof(GraphNodeParams, reserved2) - 1,
                                     offsetof(GraphNodeParams, reserved2)}) {
        GraphNodeParams node = one.params(type);
        reinterpret_cast<char*>(&node)[offset] = 1;
        answer << one.try_add(node);
    }
}

void without_context(Answer& answer, Builder& one, Type type) {
    GraphNodeParams node = one.params(type);
    Context* const context = type == graph_node_type_memcpy         ? &node.memcpy.copyCtx
                             : type == graph_node_type_memset       ? &node.memset.ctx
                             : type == graph_node_type_batch_mem_op ? &node.memOp.ctx
                                                                    : nullptr;
    if (context)
        *context = nullptr;
    if (type == graph_node_type_conditional)
        node.conditional.ctx = nullptr;
    answer << one.try_add(node);
}

std::string bad_nodes(Rig& rig) {
    Builder one(rig), other(rig);
    GraphNodeParams node = one.params(graph_node_type_empty);
    const GraphNode first = one.add(node), foreign = other.add(node);
    return Answer() << one.try_add(one.params(static_cast<Type>(99))) << one.try_add(node, {first, first})
                    << one.try_add(node, {foreign}) << cu().GraphAddNode(nullptr, one.graph, nullptr, 0, &node)
                    << cu().GraphAddNode(unread, nullptr, nullptr, 0, &node)
                    << cu().GraphAddNode(unread, one.graph, nullptr, 1, &node) << one.outline();
}

std::string null_parameters(Rig& rig) {
    Builder one(rig);
    GraphNodeParams node = one.params(graph_node_type_empty);
    return Answer() << cu().GraphAddNode(unread, one.graph, nullptr, 0, nullptr)
                    << cu().GraphNodeSetParams(one.add(node), nullptr) << cu().GraphNodeSetParams(nullptr, &node);
}

std::string bad_children(Rig& rig) {
    Builder one(rig), other(rig);
    return Answer() << one.try_add(Builder::child(nullptr))
                    << one.try_add(Builder::child(other.graph, static_cast<GraphChildGraphNodeOwnership>(7)));
}

std::string typed_without_context(Rig& rig) {
    Builder one(rig);
    const Memcpy3d copy = one.params(graph_node_type_memcpy).memcpy.copyParams;
    const MemsetNodeParams fill{rig.words, 0, 1, 4, 1, 1};
    return Answer() << cu().GraphAddMemcpyNode(unread, one.graph, nullptr, 0, &copy, nullptr)
                    << cu().GraphAddMemsetNode(unread, one.graph, nullptr, 0, &fill, nullptr);
}

std::string captured_priority(Rig& rig) {
    const Stream stream = make(cu().StreamCreateWithPriority, stream_non_blocking, -2);
    Builder one(rig);
    LaunchAttributeValue value{};
    MUST(StreamBeginCapture_v2(stream, stream_capture_mode_relaxed));
    must(rig.launch(stream), "a launch");
    MUST(StreamEndCapture(stream, &one.graph));
    MUST(GraphKernelNodeGetAttribute(one.nodes()[0], launch_attribute_priority, &value));
    return Answer() << value.priority;
}

std::string owned_graph(Rig& rig, const std::function<Graph(Builder&)>& add) {
    Builder outer(rig), other(rig);
    const Graph owned = add(outer);
    other.add(other.digit(1));
    must(other.instantiate(), "instantiating");
    return Answer() << outer.in(owned).instantiate() << cu().GraphClone(unread, owned)
                    << other.update_from(outer.in(owned)) << other.try_add(Builder::child(owned))
                    << other.try_add(Builder::child(owned, graph_child_graph_ownership_move))
                    << cu().GraphDestroy(owned);
}

Graph add_moved(Builder& outer) {
    const Graph moved = outer.params(graph_node_type_graph).graph.graph;
    outer.add(Builder::child(moved, graph_child_graph_ownership_move));
    return moved;
}

std::string batch_nodes(Rig& rig) {
    Builder one(rig);
    const GraphNodeParams node = one.batch({write_of(rig.words, 5), wait_for(rig.words, 5), write_of(rig.words, 6)});
    BatchMemOpNodeParams given{rig.context, 3, node.memOp.paramArray, 0}, read{};
    Answer answer;
    answer << cu().GraphAddBatchMemOpNode(&one.last, one.graph, nullptr, 0, &given)
           << cu().GraphBatchMemOpNodeGetParams(one.last, &read) << (read.ctx == rig.context) << read.count
           << (read.paramArray == given.paramArray) << read.paramArray[2].writeValue.value << one.run();
    const auto set = [&] { answer << cu().GraphExecBatchMemOpNodeSetParams(one.exec, one.last, &given); };
    given.paramArray[2] = write_of(rig.words, 7);
    given.paramArray[1] = wait_for(rig.words, 4, stream_wait_value_geq);
    set();
    answer << one.run();
    given.paramArray[0].writeValue.flags = stream_write_value_no_memory_barrier;
    set();
    given.paramArray[0] = given.paramArray[1];
    set();
    given.paramArray[0] = write_of(rig.words, 8);
    given.count = 1;
    set();
    answer << cu().GraphBatchMemOpNodeSetParams(one.last, &given) << one.instantiate() << one.run();
    for (const BatchMemOpNodeParams bad : {BatchMemOpNodeParams{rig.context, 0, given.paramArray, 0},
                                           {rig.context, 1, nullptr, 0},
                                           {rig.context, 1, given.paramArray, 1}})
        answer << cu().GraphAddBatchMemOpNode(unread, one.graph, nullptr, 0, &bad);
    return answer << one.try_add(one.batch({write_of(rig.words + 1, 1)}))
                  << one.try_add(one.batch(std::vector(256, write_of(rig.words, 1))));
}

std::string captured_batch(Rig& rig) {
    Builder one(rig);
    StreamBatchMemOpParams operations[] = {write_of(rig.words, 5), wait_for(rig.words, 5)};
    Answer answer;
    answer << one.capture([&] {
        answer << cu().StreamBatchMemOp_v2(rig.stream, 2, operations, 0)
               << cu().StreamWriteValue32_v2(rig.stream, rig.words, 9, 0);
    });
    for (const GraphNode node : one.nodes()) {
        BatchMemOpNodeParams read{};
        MUST(GraphBatchMemOpNodeGetParams(node, &read));
        answer << (read.ctx == rig.context) << read.count << read.paramArray->operation;
    }
    return answer << one.outline() << one.run();
}

std::string instantiation_flags(Rig& rig) {
    Builder one(rig);
    one.add(one.digit(1));
    Answer answer;
    for (const unsigned flags : {1, 2, 5, 8, 11, 16}) {
        GraphInstantiateParams params{flags, rig.stream, one.last, {}};
        std::uint64_t kept = 99;
        answer << "|" << one.instantiate(flags);
        if (const Result result = cu().GraphInstantiateWithParams(&one.exec, one.graph, &params))
            answer << result;
        else
            MUST(GraphExecGetFlags(one.exec, &kept));
        answer << params.result_out << one.position(params.hErrNode_out) << std::to_string(kept);
    }
    return answer << cu().GraphInstantiateWithParams(unread, one.graph, nullptr);
}

std::string kernel_attributes(Rig& rig) {
    Builder one(rig);
    one.add(one.digit(1));
    Answer answer;
    for (const int number : {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 99}) {
        const auto id = static_cast<LaunchAttributeID>(number);
        LaunchAttributeValue value{};
        const Result got = cu().GraphKernelNodeGetAttribute(one.last, id, &value);
        const int first = value.priority;
        answer << word(Answer() << std::to_string(number) + '=' + std::to_string(got) << first
                                << cu().GraphKernelNodeSetAttribute(one.last, id, &value));
    }
    return answer;
}

std::string kernel_parameters(Rig& rig) {
    Builder one(rig);
    const GraphNodeParams given = one.digit(7);
    KernelNodeParams_v2 read{};
    MUST(GraphKernelNodeGetParams_v2(one.add(given), &read));
    return Answer() << (read.func == given.kernel.func) << (read.kern != nullptr) << (read.ctx == rig.context)
                    << (read.extra != nullptr) << *static_cast<unsigned*>(read.kernelParams[1])
                    << cu().GraphKernelNodeSetParams_v2(one.last, &read) << one.run();
}

} // namespace

Questions node_questions() {
    return {
        of_each_type("run", [](Answer& answer, Builder& one, Type) { answer << one.run(); }),
        of_each_type("typed queries", typed_getters),
        of_each_type("reserved bytes", spoil_bytes),
        of_each_type("with no context", without_context),
        of_each_type("clone", [](Answer& answer, Builder& one, Type) { answer << cu().GraphClone(unread, one.graph); }),
        of_each_type("clone as a child", [](Answer& answer, Builder& one,
                                            Type) { answer << Builder(*one.rig).try_add(Builder::child(one.graph)); }),
        of_each_type("move as a child",
                     [](Answer& answer, Builder& one, Type) {
                         Builder outer(*one.rig);
                         answer << outer.try_add(Builder::child(one.graph, graph_child_graph_ownership_move))
                                << outer.run() << cu().GraphClone(unread, outer.graph) << outer.instantiate();
                     }),
        of_each_type("instantiate twice",
                     [](Answer& answer, Builder& one, Type) {
                         GraphInstantiateParams params{};
                         answer << one.instantiate() << cu().GraphInstantiateWithParams(unread, one.graph, &params)
                                << params.result_out << cu().GraphExecDestroy(one.exec) << one.instantiate();
                     }),
        of_each_type("destroy",
                     [](Answer& answer, Builder& one, Type) {
                         const GraphNode node = one.last, next = one.append(one.params(graph_node_type_empty));
                         answer << cu().GraphRemoveDependencies(one.graph, &node, &next, 1)
                                << cu().GraphDestroyNode(next) << cu().GraphDestroyNode(node)
                                << cu().GraphClone(unread, one.graph);
                     }),
        of_each_type("set in a graph",
                     [](Answer& answer, Builder& one, Type type) {
                         GraphNodeParams node = one.params(type), fill = one.params(graph_node_type_memset);
                         answer << cu().GraphNodeSetParams(one.last, &node) << cu().GraphNodeSetParams(one.last, &fill);
                     }),
        of_each_type("set in an executable graph",
                     [](Answer& answer, Builder& one, Type type) {
                         must(one.instantiate(), "instantiating");
                         GraphNodeParams node = one.params(type), fill = one.params(graph_node_type_memset);
                         answer << cu().GraphExecNodeSetParams(one.exec, one.last, &node)
                                << cu().GraphExecNodeSetParams(one.exec, one.last, &fill)
                                << cu().GraphNodeSetEnabled(one.exec, one.last, 0);
                     }),
        of_each_type("update",
                     [](Answer& answer, Builder& one, Type type) {
                         Builder twin(*one.rig);
                         twin.add(twin.params(type));
                         must(one.instantiate(), "instantiating");
                         answer << one.update_from(one) << one.update_from(twin) << one.run() << twin.instantiate()
                                << one.instantiate();
                     }),
        of_each_type("add to a body",
                     [](Answer& answer, Builder& one, Type type) {
                         Builder outer(*one.rig);
                         add_nested(answer, outer, add_body(outer), type);
                     }),
        of_each_type("add to a child",
                     [](Answer& answer, Builder& one, Type type) {
                         Builder outer(*one.rig);
                         add_nested(answer, outer, add_child(outer), type);
                     }),
        of_each_type("add to a moved child",
                     [](Answer& answer, Builder& one, Type type) {
                         Builder outer(*one.rig);
                         add_nested(answer, outer, add_moved(outer), type);
                     }),
        of_each_type("in a child of a body",
                     [](Answer& answer, Builder& one, Type) {
                         Builder outer(*one.rig);
                         answer << outer.in(add_body(outer)).try_add(Builder::child(one.graph)) << outer.instantiate();
                     }),
        of_each_type("instantiate for the device to launch",
                     [](Answer& answer, Builder& one, Type) {
                         one.append(one.digit(5));
                         GraphInstantiateParams params{graph_instantiate_flag_device_launch, nullptr, nullptr, {}};
                         answer << cu().GraphInstantiateWithParams(&one.exec, one.graph, &params) << params.result_out
                                << one.position(params.hErrNode_out);
                     }),
        {"bad arguments", bad_nodes},
        {"null parameters", null_parameters},
        {"bad children", bad_children},
        {"copies and fills with no context", typed_without_context},
        {"the priority of a captured kernel", captured_priority},
        {"batches of memory operations", batch_nodes},
        {"captured memory operations", captured_batch},
        {"flags of instantiation", instantiation_flags},
        {"get and set each attribute of a kernel", kernel_attributes},
        {"the parameters of a kernel", kernel_parameters},
        {"uses of a child", [](Rig& rig) { return owned_graph(rig, add_child); }},
        {"uses of a moved child", [](Rig& rig) { return owned_graph(rig, add_moved); }},
        {"uses of a body", [](Rig& rig) { return owned_graph(rig, add_body); }},
    };
}

} // namespace differential
