// Builds graphs with nodes of every type, for questions to use.
#pragma once

#include "../question.hpp"

namespace differential {

using Nodes = std::vector<sys::GraphNode>;

/// A new graph. Its kernels work on the rig's first word, the "number", which starts as 0.
class Builder {
public:
    explicit Builder(Rig& owner);
    /// For a graph that exists, such as a body.
    Builder in(sys::Graph other) const;

    /// Valid parameters for a node of any type. Each call has new events, allocations and handles.
    sys::GraphNodeParams params(sys::GraphNodeType type);
    /// A kernel that appends a decimal digit to the number, or to the word at `where`.
    sys::GraphNodeParams digit(unsigned value, sys::Deviceptr where = 0);
    /// A kernel that sets a condition to the rig's second word, and then takes 1 from that word.
    sys::GraphNodeParams count_down(sys::GraphConditionalHandle handle);
    sys::GraphNodeParams conditional(sys::GraphConditionalHandle handle, sys::GraphConditionalNodeType type,
                                     unsigned size) const;
    sys::GraphNodeParams batch(std::vector<sys::StreamBatchMemOpParams> operations);
    static sys::GraphNodeParams allocation(std::size_t bytes = 4096);
    static sys::GraphNodeParams free_of(sys::Deviceptr memory);
    static sys::GraphNodeParams child(sys::Graph which, sys::GraphChildGraphNodeOwnership ownership = {});
    static sys::GraphNodeParams with_event(sys::GraphNodeType type, sys::Event event);
    sys::GraphConditionalHandle new_handle(unsigned value = 1, unsigned flags = sys::graph_cond_assign_default) const;

    /// These leave the node in `last`, and its parameters with their outputs in `added`.
    sys::Result try_add(const sys::GraphNodeParams& node, const Nodes& after = {});
    sys::GraphNode add(const sys::GraphNodeParams& node, const Nodes& after = {});
    /// Adds a node after the last one.
    sys::GraphNode append(const sys::GraphNodeParams& node);
    /// Ends a capture of the rig's stream into a new graph, which takes the place of this one.
    sys::Result capture(const std::function<void()>& calls);

    /// Leaves the result in `exec`.
    sys::Result instantiate(unsigned long long flags = 0);
    /// The number after a launch, or "error N". It instantiates if need be, and clears the number afterwards.
    std::string run();
    /// The code, the reason, and the positions in `other` of the two nodes that are blamed.
    std::string update_from(const Builder& other) const;
    void set_counter(unsigned value) const;

    Nodes nodes() const;
    /// The position of a node among the graph's: -1 if it is null, and -2 if it is another graph's.
    long long position(sys::GraphNode node) const;
    /// The type of each node, and then each edge as "from>to", with its data if it has any.
    std::string outline() const;

    Rig* rig;
    sys::Graph graph;
    sys::GraphExec exec = nullptr;
    sys::GraphNode last = nullptr;
    sys::GraphNodeParams added{};

private:
    struct Arguments {
        std::uint64_t values[2];
        void* list[2];
    };

    sys::GraphNodeParams kernel(const char* name, std::uint64_t first, std::uint64_t second);

    sys::Module module_;
    std::deque<Arguments> arguments_;
    std::deque<std::vector<sys::StreamBatchMemOpParams>> operations_;
};

sys::StreamBatchMemOpParams write_of(sys::Deviceptr where, unsigned value);
sys::StreamBatchMemOpParams wait_for(sys::Deviceptr where, unsigned value, unsigned flags = sys::stream_wait_value_eq);

} // namespace differential
