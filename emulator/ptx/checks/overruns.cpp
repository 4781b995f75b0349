// The check for accesses that leave a shared or local variable. An instrumented kernel has a redzone between any two,
// as in AddressSanitizer.
#include "../machine/gang.hpp"
#include "checks.hpp"

namespace latecu::ptx {
namespace {

using Variables = std::span<const PlacedVariable>;

/// The variable before the redzone that some bytes reach into, or null if they reach into none.
const PlacedVariable* before_redzone(Variables variables, u64 start, u64 end) {
    const auto next = std::ranges::upper_bound(variables, start, {}, &PlacedVariable::address);
    if (next == variables.begin())
        return next != variables.end() && end > next->address + next->size ? &*next : nullptr;
    return next != variables.end() && end > next[-1].address + next[-1].size ? &next[-1] : nullptr;
}

class OverrunCheck final : public Observer {
public:
    OverrunCheck(const Grid& grid, Findings& findings)
        : grid_(grid), findings_(findings), shared_(grid.code.shared_variables) {
        if (const u64 size = grid.launch().dynamic_shared_bytes; size != 0)
            shared_.push_back({.address = grid.code.dynamic_shared_start, .size = size});
    }

    void accessed(const Access& access) override {
        const u64 start = grid_.code.shared_start;
        if (access.is_shared && shared_.size() > 1 &&
            before_redzone(shared_, start + access.lowest, start + access.end))
            access.for_each_thread(
                [&](unsigned thread, u64 offset) { check(access, thread, shared_, start + offset); });
    }

    // Threads that are at one instruction nearly always have the same frames, so the first stands for all.
    void accessed_local(const Access& access) override {
        const Gang& gang = *access.gang;
        const Stacks::Frame first = gang.stacks.frame_at(access.tiles[0].thread - gang.first_thread, access.lowest);
        if (access.end - first.base <= first.routine->frame_bytes &&
            !before_redzone(first.routine->local_variables, access.lowest - first.base, access.end - first.base))
            return;
        access.for_each_thread([&](unsigned thread, u64 offset) {
            const Stacks::Frame frame = gang.stacks.frame_at(thread - gang.first_thread, offset);
            check(access, thread, frame.routine->local_variables, offset - frame.base);
        });
    }

private:
    // A compiler may widen a load, and an atomic on a byte uses the word around it. So only a plain store has to lie
    // wholly within its variable.
    void check(const Access& access, unsigned thread, Variables variables, u64 address) {
        const PlacedVariable* const before = before_redzone(variables, address, address + access.size);
        if (!before || (access.kind != Access::Kind::write &&
                        (address < before->address + before->size || address + access.size > before[1].address)))
            return;
        findings_.add(Finding::Kind::overrun, access.site, access.site, [&] {
            const bool is_below = 2 * address > before->address + before->size + before[1].address;
            const PlacedVariable& meant = before[is_below];
            Finding finding = access.gang->finding(Finding::Kind::overrun,
                                                   describe(access.kind, access.size) +
                                                       " is out of bounds, and runs into another variable",
                                                   access.site, thread);
            finding.target = {name_of(meant, access.is_shared), meant.size, static_cast<s64>(address - meant.address)};
            return finding;
        });
    }

    static std::string name_of(const PlacedVariable& variable, bool is_shared) {
        if (variable.name.empty())
            return is_shared ? "the block's dynamic shared memory" : "a local variable";
        return (is_shared ? "the shared variable '" : "the local variable '") + std::string(variable.name) + '\'';
    }

    const Grid& grid_;
    Findings& findings_;
    std::vector<PlacedVariable> shared_;
};

} // namespace

std::unique_ptr<Observer> make_overrun_check(const Grid& grid, Findings& findings) {
    return std::make_unique<OverrunCheck>(grid, findings);
}

} // namespace latecu::ptx
