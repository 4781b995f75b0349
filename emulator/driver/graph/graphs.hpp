// Graphs, which are built by hand or by capture.
#pragma once

#include "emulator/driver/stream/queue.hpp"

namespace latecu::emulator {

class Condition;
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

/// Its children are its nodes. Its parent is the node that it is nested in, if there is one.
struct Graph : Object {
    using Handle = sys::Graph;
    enum class Role { outermost, child, conditional_body };

    void on_destroy() override;
    /// Allocations and conditions have fixed addresses, so a graph with them has no clone, and one instance at a time.
    bool is_unique() const { return has_memory_nodes || has_conditions; }
    /// Sets one of those two flags here and in the graphs around this one. Neither is ever cleared.
    void set_outwards(bool Graph::*flag);

    Role role = Role::outermost;
    bool has_memory_nodes = false, has_conditions = false;
    Id instance = 0;       ///< The latest executable graph that was made from it.
    unsigned captures = 0; ///< How many are adding to it.
    unsigned nodes_added = 0;
    std::vector<std::shared_ptr<Condition>> conditions;
    UserObjectReferences user_objects;
    std::map<Id, Id> cloned_nodes; ///< If it is a clone: its node for each of the original's.
};

struct Node : Object {
    using Handle = sys::GraphNode;

    Graph& graph() const { return static_cast<Graph&>(*parent); }

    unsigned local_id = 0;
    Work work;
    Edges dependencies, dependents;
    std::vector<sys::Graph> subgraphs; ///< Its child graph, or its conditional bodies.
};

std::shared_ptr<Graph> get_graph(sys::Graph graph);
std::shared_ptr<Node> get_node(sys::GraphNode node);
Node& node_with(Id id);

std::shared_ptr<Node> add_node(Graph& graph, Work work, const Edges& dependencies);
void add_edge(Node& from, Node& to, const sys::GraphEdgeData& data);
/// Edges from a list of the nodes of `graph`. `data` may be null.
Edges edges_from(const Graph& graph, const sys::GraphNode* nodes, const sys::GraphEdgeData* data, std::size_t count);
/// Refuses data that the edges to a node of this type cannot have.
void check_edges(const Edges& dependencies, sys::GraphNodeType type);

/// Makes a graph the node's next subgraph, to be destroyed with it.
void nest(Graph& graph, Node& node, Graph::Role role);
/// The graph to nest in a child graph's node of `parent`: a clone of the one that is given, or that one if it is moved.
std::shared_ptr<Graph> take_child(const sys::ChildGraphNodeParams& child, const Graph& parent);

} // namespace latecu::emulator
