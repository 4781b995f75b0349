// One host thread's share of a launch.
#pragma once

#include "block.hpp"
#include "memory.hpp"

namespace latecu::ptx {

/// Runs each block to its end before it starts the next, unless blocks wait for others that have yet to start.
class Worker {
public:
    /// Throws what ends the launch.
    void work(Grid& grid);

private:
    void run_blocks(Grid& grid);
    bool start_block(Grid& grid);

    Memory memory_;
    /// Those that are under way, oldest first; then those that are prepared for this launch; then the rest.
    std::vector<std::unique_ptr<Block>> blocks_;
    std::size_t running_ = 0, prepared_ = 0;
    Turns turns_;
};

} // namespace latecu::ptx
