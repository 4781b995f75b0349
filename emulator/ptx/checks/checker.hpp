// The checks that a launch has asked for.
#pragma once

#include "checks.hpp"
#include "footprint_recorder.hpp"

namespace latecu::ptx {

class Checker {
public:
    /// Makes them observe the grid.
    explicit Checker(Grid& grid);

    Footprint take_footprint() { return recorder_.footprint(); }

private:
    FootprintRecorder recorder_;
    Observers checks_;
};

} // namespace latecu::ptx
