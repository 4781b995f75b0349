// Counts arrivals at a cluster's barrier, and notices when it can never complete.
#include "cluster.hpp"

#include "block.hpp"

namespace latecu::ptx {
namespace {

void report_leaving(const Gang& gang, const Mask& lanes) {
    for (Observer* observer : gang.grid->observers)
        for (const unsigned warp : Bits{lanes.warps()})
            observer->cluster_left(gang.threads(warp, lanes.warp(warp)));
}

} // namespace

void Cluster::add(Block& block, unsigned threads) {
    members_[block.rank].block = &block;
    live_blocks_ |= 1U << block.rank;
    live_threads_ += threads;
}

void Cluster::remove(const Block& block) {
    members_[block.rank].block = nullptr;
    live_blocks_ &= ~(1U << block.rank);
}

void Cluster::arrive(Gang& gang, const Op& op) {
    Member& member = members_[gang.block->rank];
    for (const unsigned warp : Bits{gang.active_warps}) {
        const unsigned in_block = gang.first_thread / warp_size + warp;
        const u32 lanes = gang.active.warp(warp);
        if (const u32 again = member.arrived[in_block] & lanes)
            gang.fail(op, warp * warp_size + *Bits{again}, Finding::Kind::illegal_instruction,
                      "it arrives at its cluster's barrier for a second time before that has completed");
        member.arrived[in_block] |= lanes;
        member.completed[in_block] &= ~lanes;
        arrived_threads_ += static_cast<u32>(std::popcount(lanes));
        for (Observer* observer : gang.grid->observers)
            observer->cluster_arrived(gang.threads(warp, lanes));
    }
    complete_if_full(*gang.block);
}

void Cluster::wait(Gang& gang) {
    Member& member = members_[gang.block->rank];
    Mask held;
    for (const unsigned warp : Bits{gang.active_warps}) {
        const unsigned in_block = gang.first_thread / warp_size + warp;
        const u32 lanes = gang.active.warp(warp), early = lanes & ~member.completed[in_block];
        member.completed[in_block] &= ~lanes;
        member.waiting[in_block] |= early;
        held.add(warp, early);
    }
    gang.hold(held);
    report_leaving(gang, gang.active - held);
}

void Cluster::notice_exit(Gang& gang) {
    Member& member = members_[gang.block->rank];
    for (const unsigned warp : Bits{gang.active_warps}) {
        u32& arrived = member.arrived[gang.first_thread / warp_size + warp];
        const u32 lanes = gang.active.warp(warp);
        live_threads_ -= static_cast<u32>(std::popcount(lanes));
        arrived_threads_ -= static_cast<u32>(std::popcount(arrived & lanes));
        arrived &= ~lanes;
    }
    complete_if_full(*gang.block);
}

void Cluster::complete_if_full(const Block& last) {
    if (arrived_threads_ == 0 || arrived_threads_ != live_threads_)
        return;
    arrived_threads_ = stalled_blocks_ = 0;
    for (Observer* observer : last.grid->observers)
        observer->cluster_completed(last.id);
    for (const unsigned rank : Bits{live_blocks_}) {
        Member& member = members_[rank];
        for (Gang& gang : member.block->gangs()) {
            Mask released;
            for (const unsigned warp : Bits{gang.geometry.warps}) {
                const unsigned in_block = gang.first_thread / warp_size + warp;
                const u32 waiting = std::exchange(member.waiting[in_block], 0);
                member.completed[in_block] = std::exchange(member.arrived[in_block], 0) & ~waiting;
                released.add(warp, waiting);
            }
            gang.release(released);
            report_leaving(gang, released);
        }
        // A kernel that polls may pass barriers for ever while it waits for a cluster that has yet to start.
        if (!last.grid->code.polls)
            member.block->note_progress();
    }
}

bool Cluster::may_release(const Block& block) {
    stalled_blocks_ |= 1U << block.rank;
    return members_[block.rank].waiting != ByWarp{} && (live_blocks_ & ~stalled_blocks_) != 0;
}

std::string Cluster::describe_wait(const Block& block, unsigned thread) const {
    if ((members_[block.rank].waiting[thread / warp_size] >> thread % warp_size & 1) == 0)
        return {};
    return "the cluster's barrier can never complete: " + std::to_string(arrived_threads_) + " of " +
           std::to_string(live_threads_) + " threads have arrived, and the cluster has no others that can";
}

} // namespace latecu::ptx
