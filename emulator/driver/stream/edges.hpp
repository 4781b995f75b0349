// The edges at one end of a graph's node, or those that the next node of a captured stream will get.
#pragma once

#include "emulator/driver/core/objects.hpp"

#include <algorithm>
#include <map>

namespace latecu::emulator {

struct Edge {
    /// Any other edge lets a kernel start before the one that it depends on has ended. Here none does.
    bool is_plain() const { return data.from_port == 0 && data.type == 0; }

    Id node = 0; ///< The one at its far end.
    sys::GraphEdgeData data{};
};

/// A set of edges that remembers the order in which they were added, since programs can see that order.
class Edges {
public:
    /// False if there is an edge to that node already.
    bool add(const Edge& edge) { return entries_.try_emplace(edge.node, Entry{added_++, edge}).second; }
    void remove(Id node) { entries_.erase(node); }
    bool contains(Id node) const { return entries_.contains(node); }
    std::size_t size() const { return entries_.size(); }
    bool empty() const { return entries_.empty(); }

    std::vector<Edge> in_order() const {
        std::vector<Edge> edges;
        edges.reserve(size());
        for (const auto& [node, entry] : entries_)
            edges.push_back(entry.edge);
        std::ranges::sort(edges, {}, [this](const Edge& edge) { return entries_.at(edge.node).position; });
        return edges;
    }

private:
    struct Entry {
        std::size_t position;
        Edge edge;
    };

    std::map<Id, Entry> entries_;
    std::size_t added_ = 0;
};

} // namespace latecu::emulator
