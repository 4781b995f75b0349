// Graphs, which are built by hand or by capture.
#pragma once

#include "emulator/driver/stream/queue.hpp"

namespace latecu::emulator {

struct UserObject;

/// One reference to a user object, shared by a graph with its copies, its instances and their queued launches.
struct UserObjectReference {
    explicit UserObjectReference(std::shared_ptr<UserObject> retained) : object(std::move(retained)) {}
    UserObjectReference(const UserObjectReference&) = delete;
    UserObjectReference& operator=(const UserObjectReference&) = delete;
    ~UserObjectReference();

    std::shared_ptr<UserObject> object;
};
using UserObjectReferences = std::vector<std::shared_ptr<UserObjectReference>>;

/// Its children are its nodes.
struct Graph : Object {
    using Handle = sys::Graph;

    void on_destroy() override { user_objects.clear(); }

    UserObjectReferences user_objects;
    std::map<Id, Id> cloned_nodes; ///< If it is a clone: its node for each of the original's.
};

struct Node : Object {
    using Handle = sys::GraphNode;

    Work work;
    std::set<Id> after;                 ///< The nodes that it depends on.
    std::set<Id> dependents;            ///< The nodes that have it in their `after`.
    std::shared_ptr<Graph> child_graph; ///< The node's own copy.
};

std::shared_ptr<Graph> get_graph(sys::Graph graph);
std::shared_ptr<Node> get_node(sys::GraphNode node);
Node& node_with(Id id);
std::shared_ptr<Node> add_node(Graph& graph, Work work, std::set<Id> after);
/// The nodes of `graph` behind a list of handles.
std::set<Id> nodes_of(const Graph& graph, const sys::GraphNode* handles, std::size_t count);

} // namespace latecu::emulator
