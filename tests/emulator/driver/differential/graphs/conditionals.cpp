// Conditional nodes and their handles.
#include "builder.hpp"

namespace differential {
namespace {

using namespace latecu::sys;

// Body n appends the digit n + 1, and a node after them appends 9.
std::string choose(Rig& rig, GraphConditionalNodeType type, unsigned size) {
    Builder one(rig);
    const GraphConditionalHandle handle = one.new_handle(0, 0);
    one.append(one.count_down(handle));
    one.append(one.conditional(handle, type, size));
    for (unsigned body = 0; body < size; ++body)
        one.in(one.added.conditional.phGraph_out[body]).add(one.digit(body + 1));
    one.append(one.digit(9));
    Answer answer;
    for (const unsigned value : {0, 1, 2, 3, 256}) {
        one.set_counter(value);
        answer << one.run();
    }
    return answer;
}

// Each round appends a digit. Returns the body.
Builder add_loop(Builder& builder, unsigned digit, unsigned first_value = 1,
                 unsigned flags = graph_cond_assign_default) {
    const GraphConditionalHandle handle = builder.new_handle(first_value, flags);
    builder.append(builder.conditional(handle, graph_cond_type_while, 1));
    Builder body = builder.in(builder.added.conditional.phGraph_out[0]);
    body.append(body.count_down(handle));
    body.append(body.digit(digit));
    return body;
}

std::string loop(Rig& rig) {
    Builder one(rig), never(rig);
    add_loop(one, 1);
    add_loop(never, 1, 0);
    Answer answer;
    for (const unsigned count : {0, 3, 1}) {
        one.set_counter(count);
        answer << one.run();
    }
    return answer << never.run();
}

// The condition is set after the node has read it, so only a later launch can see that.
std::string value_between_launches(Rig& rig) {
    Answer answer;
    for (const unsigned flags : {0, graph_cond_assign_default}) {
        Builder one(rig);
        const GraphConditionalHandle handle = one.new_handle(1, flags);
        one.append(one.conditional(handle, graph_cond_type_switch, 3));
        for (unsigned body = 0; body < 3; ++body)
            one.in(one.added.conditional.phGraph_out[body]).add(one.digit(body + 1));
        one.append(one.count_down(handle));
        one.set_counter(2);
        answer << one.run() << one.run();
    }
    return answer;
}

// The inner handle's default is applied once a launch, and not once a round.
std::string nested(Rig& rig, bool is_handle_outside) {
    Builder one(rig);
    Builder body = add_loop(one, 1);
    const GraphConditionalHandle handle = (is_handle_outside ? one : body).new_handle(0);
    if (const Result result = body.try_add(body.conditional(handle, graph_cond_type_if, 1), {body.last}))
        return std::to_string(result);
    body.in(body.added.conditional.phGraph_out[0]).add(body.digit(2));
    body.append(body.count_down(handle));
    Answer answer;
    for (int launch = 0; launch < 2; ++launch) {
        one.set_counter(4);
        answer << one.run();
    }
    return answer;
}

std::string bad_conditionals(Rig& rig) {
    Builder one(rig), other(rig);
    Answer answer;
    answer << cu().GraphConditionalHandleCreate(nullptr, one.graph, rig.context, 0, 0)
           << cu().GraphConditionalHandleCreate(unread, nullptr, rig.context, 0, 0)
           << cu().GraphConditionalHandleCreate(unread, one.graph, nullptr, 0, 0)
           << cu().GraphConditionalHandleCreate(unread, one.graph, rig.context, 0, 2);
    for (int type = 0; type < 4; ++type) {
        answer << "|";
        for (unsigned size = 0; size < 4; ++size)
            answer << one.try_add(one.conditional(one.new_handle(), static_cast<GraphConditionalNodeType>(type), size));
    }
    const GraphNodeParams twice = one.params(graph_node_type_conditional);
    return answer << "|" << one.try_add(twice) << one.try_add(twice)
                  << one.try_add(one.conditional(0, graph_cond_type_if, 1))
                  << one.try_add(other.params(graph_node_type_conditional));
}

std::string unused_handle(Rig& rig) {
    Builder one(rig), destroyed(rig);
    one.new_handle();
    one.add(one.digit(1));
    const GraphNodeParams node = destroyed.params(graph_node_type_conditional);
    GraphInstantiateParams params{};
    return Answer() << cu().GraphInstantiateWithParams(unread, one.graph, &params) << params.result_out
                    << cu().GraphClone(unread, one.graph) << cu().GraphDestroyNode(destroyed.add(node))
                    << destroyed.instantiate() << destroyed.try_add(node);
}

std::string update_loop(Rig& rig) {
    Builder one(rig), twin(rig), never(rig), longer(rig), other_type(rig);
    Builder body = add_loop(one, 1);
    add_loop(twin, 2);
    add_loop(never, 3, 0);
    add_loop(longer, 4).append(longer.digit(5));
    other_type.add(other_type.params(graph_node_type_conditional));
    Answer answer;
    const auto run = [&] {
        one.set_counter(1);
        return one.run();
    };
    GraphNodeParams six = one.digit(6);
    return answer << run() << cu().GraphExecNodeSetParams(one.exec, body.last, &six) << run()
                  << cu().GraphNodeSetEnabled(one.exec, body.last, 0) << run()
                  << cu().GraphNodeSetEnabled(one.exec, body.last, 1) << one.update_from(twin) << run()
                  << one.update_from(never) << run() << one.update_from(longer) << one.update_from(other_type);
}

std::string captured_loop(Rig& rig) {
    Builder one(rig);
    const auto launch = [&](const GraphNodeParams& node, Stream stream) {
        MUST(LaunchKernel(node.kernel.func, 1, 1, 1, 1, 1, 1, 0, stream, node.kernel.kernelParams, nullptr));
    };
    Answer answer;
    answer << one.capture([&] {
        launch(one.digit(1), rig.stream);
        const GraphNode* tails = nullptr;
        MUST(StreamGetCaptureInfo_v2(rig.stream, unread, nullptr, &one.graph, &tails, unread));
        const GraphConditionalHandle handle = one.new_handle();
        one.add(one.conditional(handle, graph_cond_type_while, 1), {tails[0]});
        MUST(StreamUpdateCaptureDependencies(rig.stream, &one.last, 1, stream_set_capture_dependencies));
        const Stream inner = Rig::new_stream();
        MUST(StreamBeginCaptureToGraph(inner, one.added.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                       stream_capture_mode_relaxed));
        launch(one.digit(2), inner);
        launch(one.count_down(handle), inner);
        answer << cu().StreamEndCapture(inner, nullptr);
        launch(one.digit(3), rig.stream);
    });
    one.set_counter(2);
    return answer << one.outline() << one.run();
}

std::string host_function_in_body(Rig& rig) {
    Builder one(rig);
    one.add(one.params(graph_node_type_conditional));
    MUST(StreamBeginCaptureToGraph(rig.stream, one.added.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                   stream_capture_mode_relaxed));
    return Answer() << cu().LaunchHostFunc(
                           rig.stream, [](void*) {}, nullptr)
                    << cu().MemAllocAsync(unread, 8, rig.stream) << cu().StreamEndCapture(rig.stream, nullptr);
}

std::string in_child(Rig& rig) {
    Builder one(rig);
    Graph embedded = nullptr;
    MUST(GraphChildGraphNodeGetGraph(one.add(one.params(graph_node_type_graph)), &embedded));
    Builder child = one.in(embedded);
    child.last = child.nodes()[0];
    add_loop(child, 1);
    one.set_counter(1);
    return Answer() << one.run() << one.instantiate() << cu().GraphClone(unread, one.graph);
}

std::string copies_in_body(Rig& rig) {
    Answer answer;
    for (const Kind kind : all_kinds) {
        Builder one(rig);
        one.add(one.params(graph_node_type_conditional));
        GraphNodeParams copy = one.params(graph_node_type_memcpy);
        copy.memcpy.copyParams.srcMemoryType = memorytype_unified;
        copy.memcpy.copyParams.srcDevice = rig.allocate(kind);
        answer << one.in(one.added.conditional.phGraph_out[0]).try_add(copy) << one.instantiate();
        MUST(GraphDestroy(one.graph));
    }
    return answer;
}

} // namespace

Questions conditional_questions() {
    return {{"if", [](Rig& rig) { return choose(rig, graph_cond_type_if, 1); }},
            {"if and else", [](Rig& rig) { return choose(rig, graph_cond_type_if, 2); }},
            {"switch", [](Rig& rig) { return choose(rig, graph_cond_type_switch, 3); }},
            {"while", loop},
            {"the value between launches", value_between_launches},
            {"nested, with the body's handle", [](Rig& rig) { return nested(rig, false); }},
            {"nested, with the outer graph's handle", [](Rig& rig) { return nested(rig, true); }},
            {"bad arguments", bad_conditionals},
            {"a handle with no node", unused_handle},
            {"added to a child graph", in_child},
            {"updates", update_loop},
            {"in a capture", captured_loop},
            {"capturing what a body may not have", host_function_in_body},
            {"copies of each kind of memory in a body", copies_in_body}};
}

} // namespace differential
