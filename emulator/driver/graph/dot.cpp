// Writes a graph in Graphviz's DOT language.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/graph/graphs.hpp"
#include "support/path.hpp"

#include <fstream>
#include <iomanip>

namespace latecu::emulator {
namespace {

void write_dot(std::ostream& out, const Graph& graph) {
    constexpr Id end_of_subgraph = 0;
    std::vector<Id> stack(graph.children.rbegin(), graph.children.rend());
    while (!stack.empty()) {
        const Id id = stack.back();
        stack.pop_back();
        if (id == end_of_subgraph) {
            out << "}\n";
            continue;
        }
        const Node& node = node_with(id);
        out << "n" << id << " [label=" << std::quoted(node.work.label) << "];\n";
        for (const Edge& edge : node.dependencies.in_order())
            out << "n" << edge.node << " -> n" << id << ";\n";
        if (node.subgraphs.empty())
            continue;
        out << "subgraph cluster_n" << id << " {\n";
        stack.push_back(end_of_subgraph);
        for (const sys::Graph subgraph : node.subgraphs) {
            const std::set<Id>& nodes = get_graph(subgraph)->children;
            stack.insert(stack.end(), nodes.rbegin(), nodes.rend());
        }
    }
}

} // namespace

void model_dot(Model& cu) {
    cu.GraphDebugDotPrint = [](sys::Graph which, const char* path, unsigned) {
        const auto graph = get_graph(which);
        std::ofstream file(detail::path_from_utf8(&required(path)));
        file.imbue(std::locale::classic());
        file << "digraph dot {\n";
        write_dot(file, *graph);
        require((file << "}\n").flush().good(), sys::error_operating_system, "the file could not be written");
    };
}

} // namespace latecu::emulator
