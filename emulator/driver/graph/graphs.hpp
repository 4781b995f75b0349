// Graphs, which are built by hand or by capture.
#pragma once

#include "emulator/driver/stream/queue.hpp"

namespace latecu::emulator {

struct UserObject;

/// One reference to a user object, shared by a graph with its copies, its instances and their queued launches.
struct Hold {
    explicit Hold(std::shared_ptr<UserObject> held) : object(std::move(held)) {}
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    std::shared_ptr<UserObject> object;
};
using Holds = std::vector<std::shared_ptr<Hold>>;

/// Its children are its nodes.
struct Graph : Object {
    using Handle = sys::Graph;

    void retire() override { holds.clear(); }

    Holds holds;
};

struct Node : Object {
    using Handle = sys::GraphNode;

    Work work;
    std::set<Id> after;
    std::shared_ptr<Graph> inner; ///< The node's own copy of a child graph.
};

std::shared_ptr<Graph> get_graph(sys::Graph graph);
std::shared_ptr<Node> get_node(sys::GraphNode node);
Node& node_with(Id id);
std::shared_ptr<Node> add_node(Graph& graph, Work work, std::set<Id> after);
/// The nodes of `graph` behind a list of handles.
std::set<Id> nodes_of(const Graph& graph, const sys::GraphNode* handles, std::size_t count);

} // namespace latecu::emulator
