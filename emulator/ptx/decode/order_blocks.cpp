// Sorts basic blocks so that diverged lanes reconverge if those at the earliest op always run first. For that, each
// block has to follow its predecessors, and each loop has to be contiguous, with one back edge.
#include "ir.hpp"

#include <numeric>

namespace latecu::ptx {
namespace {

// Renumbers the blocks in `order`, which leaves out none that another of them leads to.
void arrange(IrFunction& ir, const std::vector<u32>& order) {
    std::vector<u32> number(ir.blocks.size());
    std::vector<BasicBlock> blocks;
    for (const u32 block : order) {
        number[block] = static_cast<u32>(blocks.size());
        blocks.push_back(std::move(ir.blocks[block]));
    }
    for (BasicBlock& block : blocks)
        for (u32& next : block.next)
            next = number[next];
    ir.blocks = std::move(blocks);
}

Graph graph_of(const IrFunction& ir) {
    Graph graph;
    for (const BasicBlock& block : ir.blocks)
        graph.push_back(block.next);
    return graph;
}

// For each block, the head of the innermost loop around it (around its own, if it is a head), or `no_index`.
// The blocks are in reverse post-order, so an edge that does not go forward closes a loop.
std::vector<u32> find_loops(const Graph& previous) {
    std::vector<u32> head_of(previous.size(), no_index), outermost(previous.size());
    std::iota(outermost.begin(), outermost.end(), 0U);
    for (auto head = static_cast<u32>(previous.size()); head-- != 0;)
        for (std::vector<u32> work = previous[head]; !work.empty();) {
            u32 block = work.back();
            work.pop_back();
            while (outermost[block] != block)
                block = outermost[block] = outermost[outermost[block]];
            if (block <= head)
                continue;
            head_of[block] = outermost[block] = head;
            work.insert(work.end(), previous[block].begin(), previous[block].end());
        }
    return head_of;
}

// Gives a loop a single back edge. Otherwise lanes that `continue` early would start the next iteration ahead of the
// others.
void add_latch(IrFunction& ir, u32 head, const std::vector<u32>& previous, std::vector<u32>& order) {
    const auto is_early = [&](u32 block) { return block >= head && block != order.back(); };
    const auto early = std::ranges::find_if(previous, is_early);
    if (early == previous.end())
        return;
    const auto latch = static_cast<u32>(ir.blocks.size());
    const IrOp jump{.op = {.site = ir.blocks[*early].ops.back().op.site}, .kind = IrOp::Kind::jump};
    for (const u32 block : previous)
        if (block >= head)
            std::ranges::replace(ir.blocks[block].next, head, latch);
    ir.blocks.push_back({{jump}, {head}});
    order.push_back(latch);
}

void keep_loops_together(IrFunction& ir) {
    const Graph previous = reversed(graph_of(ir));
    const std::vector<u32> head_of = find_loops(previous);
    const auto count = static_cast<u32>(previous.size());
    Graph inside(count + 1); // The last stands for the function. Each list is taken from its back.
    for (u32 block = count; block-- != 0;)
        inside[std::min(head_of[block], count)].push_back(block);

    std::vector<u32> order;
    for (std::vector<u32> open{count}; !open.empty();) {
        const u32 head = open.back();
        if (inside[head].empty()) {
            open.pop_back();
            if (head != count)
                add_latch(ir, head, previous[head], order);
        } else {
            order.push_back(open.emplace_back(inside[head].back()));
            inside[head].pop_back();
        }
    }
    arrange(ir, order);
}

// Merges a block into its only predecessor. A jump to a block with other predecessors has to stay, since lanes
// reconverge only at jumps.
void join_straight_runs(IrFunction& ir) {
    const Graph previous = reversed(graph_of(ir));
    std::vector<u32> order;
    for (u32 i = 0; i < previous.size(); ++i) {
        BasicBlock* before = order.empty() ? nullptr : &ir.blocks[order.back()];
        if (before && previous[i].size() == 1 && before->ops.back().kind == IrOp::Kind::jump && before->next[0] == i) {
            before->ops.pop_back();
            before->ops.insert(before->ops.end(), ir.blocks[i].ops.begin(), ir.blocks[i].ops.end());
            before->next = ir.blocks[i].next;
        } else {
            order.push_back(i);
        }
    }
    arrange(ir, order);
}

} // namespace

std::vector<u32> post_order(const Graph& graph, u32 root, std::vector<bool>& seen) {
    std::vector<u32> order;
    std::vector<std::pair<u32, std::size_t>> path;
    const auto visit = [&](u32 node) {
        if (!seen[node])
            path.emplace_back(node, 0);
        seen[node] = true;
    };
    for (visit(root); !path.empty();) {
        auto& [node, edge] = path.back();
        if (edge < graph[node].size()) {
            visit(graph[node][edge++]);
        } else {
            order.push_back(node);
            path.pop_back();
        }
    }
    return order;
}

Graph reversed(const Graph& graph) {
    Graph previous(graph.size());
    for (u32 node = 0; node < graph.size(); ++node)
        for (const u32 next : graph[node])
            previous[next].push_back(node);
    return previous;
}

void order_blocks(IrFunction& ir) {
    std::vector<bool> seen(ir.blocks.size());
    std::vector<u32> order = post_order(graph_of(ir), 0, seen);
    std::ranges::reverse(order);
    arrange(ir, order);
    keep_loops_together(ir);
    join_straight_runs(ir);
}

} // namespace latecu::ptx
