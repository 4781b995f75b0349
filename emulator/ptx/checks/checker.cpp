#include "checker.hpp"

namespace latecu::ptx {

Checker::Checker(Grid& grid) : recorder_(grid.code) {
    const Checks& wanted = grid.launch().checks;
    if (wanted.footprint)
        grid.observers.push_back(&recorder_);
    if (wanted.races)
        add_race_check(grid, checks_);
    if (wanted.unwritten)
        add_unwritten_check(grid, checks_);
    for (const auto& check : checks_)
        grid.observers.push_back(check.get());
}

} // namespace latecu::ptx
