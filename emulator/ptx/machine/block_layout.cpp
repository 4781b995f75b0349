// Chooses the size of a launch's gangs, and whether small blocks share one.
#include "block_layout.hpp"

#include "gang.hpp"

#include <numeric>

namespace latecu::ptx {
namespace {

// Gangs that hold whole rows of one plane of their block see its thread indexes as linear.
unsigned lanes_in_gang(const Launch& launch) {
    if (launch.shuffle_seed != 0)
        return warp_size;
    const unsigned plane = launch.block.x * launch.block.y;
    if (launch.block.y > 1 && plane % warp_size == 0 && plane > warp_size && plane <= gang_size)
        return plane;
    const unsigned rows_and_warps = std::lcm(launch.block.x, warp_size);
    return rows_and_warps <= gang_size ? gang_size / rows_and_warps * rows_and_warps : gang_size;
}

unsigned blocks_side_by_side(const DecodedKernel& code, const Launch& launch, u32 shared_size) {
    constexpr u32 max_shared_bytes_each = 16 << 10;
    const bool is_observed = !launch.observers.empty() || launch.checks.any();
    if (is_observed || launch.shuffle_seed != 0 || code.has_named_barriers || code.polls || code.uses_clusters ||
        code.shared_start == 0 || shared_size > max_shared_bytes_each || launch.block.count() != launch.block.x ||
        launch.block.x % warp_size != 0)
        return 1;
    // Every host thread should still get several Blocks to run.
    const u64 blocks = launch.grid.count();
    u64 together = std::min<u64>(gang_size / launch.block.x, blocks / (4 * u64{std::max(launch.multiprocessors, 1U)}));
    while (together > 1 && blocks != launch.grid.x && launch.grid.x % together != 0)
        --together;
    return std::max(static_cast<unsigned>(together), 1U);
}

} // namespace

BlockLayout::BlockLayout(const DecodedKernel& code, const Launch& launch)
    : threads_in_block(static_cast<unsigned>(launch.block.count())), gang_lanes(lanes_in_gang(launch)) {
    const u64 shared_end =
        launch.dynamic_shared_bytes == 0 ? code.shared_end : code.dynamic_shared_start + launch.dynamic_shared_bytes;
    shared_size = static_cast<u32>(shared_end - code.shared_start);
    blocks_in_gang = blocks_side_by_side(code, launch, shared_size);
    blocks_in_cluster = code.uses_clusters ? static_cast<unsigned>(launch.cluster.count()) : 1;

    block_bytes = cache_line + shared_room() * blocks_in_gang;
    for (unsigned first = 0; first < threads(); first += lanes())
        block_bytes += Gang::bytes_for(code, launch, std::min(lanes(), threads() - first));
}

} // namespace latecu::ptx
