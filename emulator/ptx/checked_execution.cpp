// The part of Execution that refers to the checks. The CPU device does not link it.
#include "execution.hpp"

#include "speculation.hpp"

namespace latecu::ptx {
namespace {

class RunningChecks final : public CheckResults {
public:
    explicit RunningChecks(Grid& grid) : checker_(grid, grid.launch().checks.footprint || may_speculate(grid)) {
        if (may_speculate(grid))
            speculate_after_head_start(grid, checker_);
    }

    std::vector<Finding> findings() const override { return checker_.findings().list(); }
    Footprint footprint() const override { return checker_.footprint(); }

private:
    Checker checker_;
};

} // namespace

void Execution::start_checks() noexcept {
    try {
        if (grid_->launch().checks.any())
            checks_ = std::make_unique<RunningChecks>(*grid_);
    } catch (...) {
        grid_->stop(std::current_exception());
    }
}

} // namespace latecu::ptx
