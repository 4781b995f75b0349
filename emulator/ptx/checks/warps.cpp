// The checks of what PTX requires of a warp's lanes: that they reach an aligned barrier at the same instruction, and
// that each is in the member mask that it gives.
#include "../machine/block.hpp"
#include "checks.hpp"
#include "state/per_block.hpp"

namespace latecu::ptx {
namespace {

bool is_aligned(const Instruction& barrier) {
    return barrier.form->opcode == Opcode::bar || barrier.form->has(Modifier::aligned);
}

class WarpCheck final : public Observer {
public:
    WarpCheck(const Grid& grid, Findings& findings) : grid_(grid), findings_(findings) {}

    void block_starts(BlockId id) override { blocks_.start(id); }
    void block_ends(BlockId id) override { blocks_.end(id); }

    // Instructions are compared, and not sites, since a function that the decoder has inlined is one copy on a GPU.
    void barrier_reached(const Gang& gang, Site site, const WarpLanes& threads, unsigned barrier,
                         u32 earlier) override {
        const unsigned thread = threads.warp * warp_size + *Bits{threads.lanes};
        FirstArrival& first = blocks_[threads.block][barrier][threads.warp];
        if (earlier == 0)
            first = {site, thread};
        const Instruction &own = *grid_.code.sites[site], &theirs = *grid_.code.sites[first.site];
        if (&own == &theirs || (!is_aligned(own) && !is_aligned(theirs)))
            return;
        findings_.add(Finding::Kind::split_barrier, site, first.site, [&] {
            OtherSide other = grid_.other_side("the other barrier", first.site, threads.block, first.thread);
            gang.add_callers(other.stack, first.site, first.thread);
            Finding finding = gang.finding(Finding::Kind::split_barrier,
                                           "the lanes " + hexadecimal(threads.lanes) +
                                               " of its warp are at this barrier while the lanes " +
                                               hexadecimal(earlier) + " are at the one at " + other.place.text() +
                                               ", but a warp has to reach an aligned barrier together",
                                           site, thread);
            finding.other = std::move(other);
            return finding;
        });
    }

    void collective_reached(Gang& gang, const Op& op) override {
        if (const RegisterValue& mask = gang[op.source()];
            mask.shape == uniform && static_cast<u32>(mask.base) == whole_warp)
            return;
        for (const unsigned lane : gang.active)
            if (const auto members = static_cast<u32>(gang.get(op.source(), lane));
                (members >> lane % warp_size & 1) == 0)
                findings_.add(Finding::Kind::warp_mask, op.site, op.site, [&] {
                    return gang.finding(Finding::Kind::warp_mask,
                                        "lane " + std::to_string(lane % warp_size) + " runs '" +
                                            std::string(grid_.code.sites[op.site]->form->name) + "' with the mask " +
                                            hexadecimal(members) + ", which leaves it out",
                                        op.site, gang.first_thread + lane);
                });
    }

private:
    struct FirstArrival {
        Site site = 0;
        unsigned thread = 0;
    };

    const Grid& grid_;
    Findings& findings_;
    PerBlock<std::array<std::array<FirstArrival, max_warps_in_block>, Block::barrier_count>> blocks_;
};

} // namespace

std::unique_ptr<Observer> make_warp_check(const Grid& grid, Findings& findings) {
    return std::make_unique<WarpCheck>(grid, findings);
}

} // namespace latecu::ptx
