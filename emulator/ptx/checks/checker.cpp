#include "checker.hpp"

namespace latecu::ptx {

Checker::Checker(Grid& grid, bool records_footprint) : recorder_(grid.code) {
    const Checks& wanted = grid.launch().checks;
    grid.has_findings = [this] { return !findings_.empty(); };
    if (records_footprint)
        grid.observers.push_back(&recorder_);
    if (wanted.find_mistakes()) {
        checks_.push_back(make_overrun_check(grid, findings_));
        checks_.push_back(make_warp_check(grid, findings_));
    }
    if (wanted.races) {
        Observer& race_check = add_race_check(grid, findings_, checks_);
        if (std::ranges::any_of(grid.code.sites, [](const auto* each) { return each->form->opcode == Opcode::cp; }))
            checks_.push_back(make_early_read_check(grid, findings_, race_check));
    }
    if (wanted.unwritten)
        checks_.push_back(make_unwritten_check(grid, findings_));
    for (const auto& check : checks_)
        grid.observers.push_back(check.get());
}

Footprint Checker::footprint() const {
    Footprint all = recorder_.footprint();
    all.merge(elsewhere_);
    return all;
}

} // namespace latecu::ptx
