// The checks that a launch has asked for, for the blocks that one host thread runs.
#pragma once

#include "checks.hpp"
#include "footprint_recorder.hpp"

namespace latecu::ptx {

class Checker {
public:
    /// Makes them observe the grid.
    Checker(Grid& grid, bool records_footprint);

    const Findings& findings() const { return findings_; }
    Footprint footprint() const;
    /// Adds that of blocks which another host thread ran.
    void add_footprint(Footprint footprint) { elsewhere_.merge(std::move(footprint)); }

private:
    Findings findings_;
    FootprintRecorder recorder_;
    Footprint elsewhere_;
    Observers checks_;
};

} // namespace latecu::ptx
