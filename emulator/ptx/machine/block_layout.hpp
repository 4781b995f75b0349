// How a launch's blocks are divided into gangs, and how much host memory a running block takes.
#pragma once

#include "../code/decoded_kernel.hpp"

namespace latecu::ptx {

struct BlockLayout {
    /// The block has from 1 to 1024 threads.
    BlockLayout(const DecodedKernel& code, const Launch& launch);

    /// The threads of a Block, and those of each of its gangs but the last.
    unsigned threads() const { return threads_in_block * blocks_in_gang; }
    unsigned lanes() const { return blocks_in_gang > 1 ? threads() : gang_lanes; }
    /// The room for one block's shared memory.
    std::size_t shared_room() const { return round_up(shared_size, cache_line); }

    unsigned threads_in_block = 0, gang_lanes = 0;
    /// Several small blocks may run as one Block with one gang. Each is a row of lanes, with its own shared memory.
    /// They also wait for one another at `__syncthreads`, which a kernel cannot notice.
    unsigned blocks_in_gang = 1;
    unsigned blocks_in_cluster = 1; ///< Those that have to run together: 1 unless the kernel uses clusters.
    u32 shared_size = 0;            ///< Static and dynamic, from DecodedKernel::shared_start.
    std::size_t block_bytes = 0;    ///< A Block's shared memory, registers and stacks, at any alignment.
};

} // namespace latecu::ptx
