// Nodes that allocate and free, and the memory that a device keeps for graphs.
#include "builder.hpp"

namespace differential {
namespace {

using namespace latecu::sys;

constexpr std::size_t large = 64 << 20;

// A graph that allocates, and fills the first word with 7.
Deviceptr add_allocation(Builder& builder, std::size_t bytes = 4096) {
    builder.append(Builder::allocation(bytes));
    const Deviceptr memory = builder.added.alloc.dptr;
    GraphNodeParams fill = builder.params(graph_node_type_memset);
    fill.memset.dst = memory;
    fill.memset.value = 7;
    builder.append(fill);
    return memory;
}

// Used and reserved, each now and at its highest, in multiples of `large`.
std::string footprint() {
    std::string digits;
    for (int attribute = 0; attribute < 4; ++attribute) {
        std::uint64_t bytes = 0;
        MUST(DeviceGetGraphMemAttribute(0, static_cast<GraphMemAttribute>(attribute), &bytes));
        digits += std::to_string(bytes / large) + (bytes % large != 0 ? "+" : "");
    }
    return digits;
}

std::string trim() {
    MUST(CtxSynchronize());
    MUST(DeviceGraphMemTrim(0));
    return footprint();
}

std::string reset_highs() {
    std::uint64_t zero = 0;
    MUST(DeviceSetGraphMemAttribute(0, graph_mem_attr_used_mem_high, &zero));
    MUST(DeviceSetGraphMemAttribute(0, graph_mem_attr_reserved_mem_high, &zero));
    return footprint();
}

std::string shared_footprint(Rig& rig) {
    Builder first(rig), second(rig);
    for (int round = 0; round < 2; ++round) {
        first.append(Builder::free_of(add_allocation(first, large)));
        second.append(Builder::free_of(add_allocation(second, large)));
    }
    return Answer() << first.instantiate() << footprint() << cu().GraphUpload(first.exec, rig.stream) << footprint()
                    << first.run() << footprint() << second.run() << footprint() << reset_highs() << trim()
                    << reset_highs() << first.run() << cu().GraphExecDestroy(first.exec)
                    << cu().GraphDestroy(first.graph) << footprint() << trim() << reset_highs();
}

std::string unfreed_footprint(Rig& rig) {
    Builder first(rig), second(rig);
    const Deviceptr one = add_allocation(first, large), two = add_allocation(second, large);
    return Answer() << first.run() << footprint() << second.run() << footprint() << trim() << cu().MemFree_v2(one)
                    << footprint() << trim() << cu().MemFreeAsync(two, rig.stream) << trim() << reset_highs();
}

std::string freed_outside(Rig& rig) {
    Builder one(rig);
    const Deviceptr memory = add_allocation(one);
    return Answer() << cu().MemFree_v2(memory) << cu().MemFreeAsync(memory, rig.stream) << one.run()
                    << Rig::read_word(memory) << one.run() << cu().MemFree_v2(memory + 8) << cu().MemFree_v2(memory)
                    << cu().MemFree_v2(memory) << one.run() << cu().MemFreeAsync(memory, rig.stream)
                    << cu().MemFreeAsync(memory, rig.stream) << one.run() << cu().GraphExecDestroy(one.exec)
                    << cu().GraphDestroy(one.graph) << Rig::read_word(memory) << cu().MemFree_v2(memory);
}

std::string auto_free(Rig& rig) {
    Builder one(rig);
    const Deviceptr memory = add_allocation(one);
    return Answer() << one.instantiate(graph_instantiate_flag_auto_free_on_launch) << one.run() << one.run()
                    << cu().MemFree_v2(memory) << one.run() << cu().GraphExecDestroy(one.exec) << Rig::read_word(memory)
                    << cu().MemFree_v2(memory);
}

std::string freed_by_another_graph(Rig& rig) {
    Builder one(rig), second(rig), third(rig);
    const Deviceptr memory = add_allocation(one);
    const GraphNodeParams free = Builder::free_of(memory);
    return Answer() << second.try_add(free) << second.try_add(free) << third.try_add(free)
                    << one.try_add(free, {one.last}) << second.run() << one.run() << second.run() << second.run()
                    << cu().MemFree_v2(memory) << one.run() << third.run();
}

std::string freed_inside(Rig& rig) {
    Builder one(rig), other(rig);
    const Deviceptr memory = add_allocation(one);
    GraphNodeParams copy = one.params(graph_node_type_memcpy);
    copy.memcpy.copyParams.srcDevice = memory;
    copy.memcpy.copyParams.dstDevice = rig.words;
    one.append(copy);
    const GraphNodeParams free = Builder::free_of(memory);
    return Answer() << one.try_add(free, {one.last}) << one.try_add(free, {one.last}) << other.try_add(free)
                    << one.run() << one.run() << cu().MemFree_v2(memory) << cu().MemFreeAsync(memory, rig.stream);
}

std::string unordered_free(Rig& rig) {
    Builder one(rig);
    return Answer() << one.try_add(Builder::free_of(add_allocation(one))) << one.instantiate();
}

std::string bad_allocations(Rig& rig) {
    Builder one(rig);
    Answer answer;
    const auto add = [&](void (*spoil)(MemAllocNodeParams_v2&)) {
        GraphNodeParams node = Builder::allocation();
        spoil(node.alloc);
        answer << one.try_add(node);
    };
    static constexpr MemAccessDesc read_only{device_0, mem_access_flags_prot_read},
        elsewhere{{mem_location_type_device, {99}}, mem_access_flags_prot_readwrite};
    add([](auto& node) { node.bytesize = 0; });
    add([](auto& node) { node.bytesize = std::size_t{1} << 50; });
    add([](auto& node) { node.poolProps.allocType = {}; });
    add([](auto& node) { node.poolProps.location.type = {}; });
    add([](auto& node) { node.poolProps.location.id = 99; });
    add([](auto& node) { node.poolProps.handleTypes = mem_handle_type_posix_file_descriptor; });
    add([](auto& node) { node = {node.poolProps, &read_write, 1, 8, 0}; });
    add([](auto& node) { node = {node.poolProps, &read_only, 1, 8, 0}; });
    add([](auto& node) { node = {node.poolProps, &elsewhere, 1, 8, 0}; });
    return answer;
}

std::string bad_frees(Rig& rig) {
    Builder one(rig);
    Answer answer;
    const Deviceptr inside = add_allocation(one) + 8;
    for (const Deviceptr memory : {Deviceptr{0}, inside, rig.words, rig.allocate(Kind::pooled)})
        answer << cu().GraphAddMemFreeNode(unread, one.graph, &one.last, 1, memory);
    return answer;
}

std::string updated(Rig& rig) {
    Builder one(rig), larger(rig), taken(rig);
    const Deviceptr before = add_allocation(one), after = add_allocation(larger, large);
    add_allocation(taken);
    return Answer() << one.run() << one.update_from(larger) << one.run() << Rig::read_word(after)
                    << cu().MemFree_v2(before) << cu().MemFree_v2(after) << taken.instantiate()
                    << one.update_from(taken);
}

std::string unallocated_use(Rig& rig) {
    Builder one(rig), other(rig);
    GraphNodeParams fill = other.params(graph_node_type_memset);
    fill.memset.dst = add_allocation(one);
    Answer answer;
    answer << other.try_add(fill);
    fill.memset.width = 1 << 28;
    return answer << other.try_add(fill) << other.try_add(other.batch({write_of(fill.memset.dst, 1)}));
}

std::string read_back(Rig& rig) {
    Builder one(rig);
    MemAllocNodeParams given{pool_properties, &read_write, 1, 1000, 0}, read{};
    const GraphNode allocator = make(cu().GraphAddMemAllocNode, one.graph, nullptr, 0, &given);
    const GraphNode freer = make(cu().GraphAddMemFreeNode, one.graph, &allocator, 1, given.dptr);
    Deviceptr freed = 0;
    return Answer() << cu().GraphMemAllocNodeGetParams(allocator, &read) << (read.dptr == given.dptr)
                    << std::to_string(read.bytesize) << std::to_string(read.accessDescCount)
                    << (read.accessDescs == &read_write) << read.poolProps.location.type
                    << cu().GraphMemFreeNodeGetParams(freer, &freed) << (freed == given.dptr)
                    << cu().GraphMemFreeNodeGetParams(freer, nullptr);
}

std::string pointer_attributes(Rig& rig) {
    Builder one(rig);
    const Deviceptr memory = add_allocation(one);
    Answer answer;
    const auto ask = [&] {
        answer << "|" << cu().MemGetAddressRange_v2(unread, unread, memory);
        for (const PointerAttribute attribute : {pointer_attribute_memory_type, pointer_attribute_context,
                                                 pointer_attribute_mempool_handle, pointer_attribute_range_size}) {
            std::uint64_t value = 0;
            answer << cu().PointerGetAttribute(&value, attribute, memory) << (value != 0);
        }
    };
    ask();
    one.run();
    ask();
    MUST(MemFree_v2(memory));
    ask();
    return answer;
}

std::string captured_allocations(Rig& rig) {
    Builder one(rig);
    const MemoryPool pool = make(cu().MemPoolCreate, &pool_properties);
    Deviceptr first = 0, second = 0, none = 1;
    Answer answer;
    answer << one.capture([&] {
        answer << cu().MemAllocAsync(&first, 100, rig.stream)
               << cu().MemAllocFromPoolAsync(&second, 200, pool, rig.stream) << cu().MemAllocAsync(&none, 0, rig.stream)
               << (none == 0) << cu().MemFreeAsync(0, rig.stream) << cu().MemsetD32Async(first, 5, 1, rig.stream)
               << cu().MemcpyAsync(second, first, 4, rig.stream) << cu().MemFreeAsync(first, rig.stream);
    });
    MUST(MemPoolDestroy(pool));
    answer << one.outline() << one.run() << Rig::read_word(second);
    Builder freer(rig);
    return answer << freer.capture([&] { answer << cu().MemFreeAsync(second, rig.stream); }) << freer.run()
                  << cu().MemFree_v2(second);
}

std::string bad_captured_frees(Rig& rig) {
    Builder one(rig);
    Answer answer;
    for (const Deviceptr memory : {rig.allocate(Kind::pooled), rig.allocate(Kind::device)})
        answer << one.capture([&] { answer << cu().MemFreeAsync(memory, rig.stream); });
    answer << one.capture([&] {
        const Deviceptr memory = make(cu().MemAllocAsync, 8, rig.stream);
        answer << cu().MemFreeAsync(memory, rig.stream) << cu().MemFreeAsync(memory, rig.stream);
    });
    return answer << one.capture([&] { answer << cu().MemAllocAsync(unread, std::size_t{1} << 50, rig.stream); });
}

} // namespace

Questions allocation_questions() {
    return {{"the footprint of graphs that free what they allocate", shared_footprint},
            {"the footprint of unfreed allocations", unfreed_footprint},
            {"freed outside the graph", freed_outside},
            {"freed at each launch", auto_free},
            {"freed by another graph", freed_by_another_graph},
            {"freed in its own graph", freed_inside},
            {"a free that does not follow the allocation", unordered_free},
            {"bad arguments", bad_allocations},
            {"bad frees", bad_frees},
            {"updated", updated},
            {"used by another graph", unallocated_use},
            {"parameters", read_back},
            {"pointer attributes", pointer_attributes},
            {"in a capture", captured_allocations},
            {"mistakes in a capture", bad_captured_frees}};
}

} // namespace differential
