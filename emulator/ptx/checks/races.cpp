// Two accesses race if they overlap, one writes, nothing orders them, and they are not both atomic or volatile.
#include "checks.hpp"
#include "history.hpp"

namespace latecu::ptx {
namespace {

/// What is needed to judge and to describe an instruction's earlier accesses.
struct Accessor {
    u8 size = 0;
    Scope scope{};
    bool is_update = false;
    /// Whether it is an update that code guesses at with a plain read: the loop round a compare-and-swap starts with
    /// one, and one often saves an `atomicMax`. A count or a sum is read only for its result.
    bool may_be_previewed = false;
};

class RaceCheck final : public Observer {
public:
    RaceCheck(const Grid& grid, Ordering& ordering) : grid_(grid), ordering_(ordering) {}

    void accessed(const Access& access) override {
        if (access.allocation.is_read_only || access.site >= Stamp::most_sites || ordering_.is_exhausted())
            return;
        const bool is_strong = learn(access);
        access_ = &access;
        view_ = ordering_.view(access);
        if (is_strong) {
            for_each_cell<false>([this](Cell& cell, unsigned lane) { use_strongly(cell, lane); });
            ordering_.signal(access);
        } else if (access.kind == Access::Kind::read) {
            for_each_cell<true>([this](Cell& cell, unsigned lane) { read(cell, lane); });
        } else {
            for_each_cell<false>([this](Cell& cell, unsigned lane) { write(cell, lane); });
        }
    }

    // The heap orders the last owner of its bytes before the next.
    void heap_changed(const Threads& /*thread*/, const Allocation& block, bool is_allocated) override {
        if (is_allocated && block.data)
            history_.forget(block.data, block.size);
    }

private:
    // Returns whether the access is strong. Before sm_70, going past the nearest cache was the way to make it so.
    bool learn(const Access& access) {
        if (access.site >= accessors_.size())
            accessors_.resize(access.site + 1);
        const Form& form = *grid_.code.sites[access.site]->form;
        const bool is_update = access.kind == Access::Kind::update;
        accessors_[access.site] = {static_cast<u8>(access.size), access.scope, is_update,
                                   is_update && !form.has(Modifier::add) && !form.has(Modifier::inc) &&
                                       !form.has(Modifier::dec) && !form.has(Modifier::xor_)};
        return access.order != Order::weak ||
               (!access.is_shared && form.opcode != Opcode::cp &&
                (form.has(Modifier::cg) || form.has(Modifier::cv) || form.has(Modifier::wt)));
    }

    // A cell holds two readers, so of neighbours that read one address the first two stand for all.
    template <bool skips_repeats, class Visit>
    void for_each_cell(const Visit& visit) {
        const Access& access = *access_;
        const unsigned piece = std::min(access.size, History::widest_cell);
        for (unsigned done = 0; done < access.size; done += piece) {
            u64 previous = UINT64_MAX, before_that = UINT64_MAX;
            for (const unsigned lane : Bits{access.threads.lanes}) {
                const u64 offset = access.offsets[lane];
                if (skips_repeats && offset == before_that && offset == previous)
                    continue;
                before_that = previous;
                previous = offset;
                for (Cell& cell : history_.cells(access.allocation.data + offset + done, piece))
                    visit(cell, lane);
            }
        }
    }

    void read(Cell& cell, unsigned lane) {
        const Stamp mine = stamp(Stamp::plain, lane);
        if (races(cell.write, mine) && cell.write.kind() != Stamp::repeated_write)
            fail(cell.write, true, lane);
        for (const Stamp& other : {cell.last, cell.distant})
            if (other.kind() == Stamp::strong_write && !accessors_[other.site()].may_be_previewed && races(other, mine))
                fail(other, true, lane);
        remember(cell, mine);
    }

    // Threads that all store one value may each go on to read it: whichever store they see, it is the same.
    void write(Cell& cell, unsigned lane) {
        const Stamp mine = stamp(Stamp::plain, lane);
        const bool changes = (access_->unchanged >> lane & 1) == 0, meets_write = races(cell.write, mine);
        if (meets_write && changes)
            fail(cell.write, true, lane);
        if (!changes && (meets_write || cell.write.kind() == Stamp::repeated_write)) {
            cell.write = stamp(Stamp::repeated_write, lane);
            return;
        }
        for (const Stamp& other : {cell.last, cell.distant})
            if (races(other, mine))
                fail(other, other.kind() == Stamp::strong_write, lane);
        cell = {mine, {}, {}};
    }

    void use_strongly(Cell& cell, unsigned lane) {
        const bool writes = (access_->stored >> lane & 1) != 0;
        const Stamp mine = stamp(writes ? Stamp::strong_write : Stamp::strong_read, lane);
        if (races(cell.write, mine) && (writes || cell.write.kind() != Stamp::repeated_write))
            fail(cell.write, true, lane);
        for (const Stamp& other : {cell.last, cell.distant}) {
            const bool other_writes = other.kind() == Stamp::strong_write;
            if (other.time == 0 || (!writes && !other_writes))
                continue;
            if (other.kind() == Stamp::plain) {
                if (!accessors_[mine.site()].may_be_previewed && races(other, mine))
                    fail(other, false, lane);
            } else if (std::min(access_->scope, accessors_[other.site()].scope) == Scope::block &&
                       distance(other, mine) == Ordering::in_grid && races(other, mine)) {
                fail(other, other_writes, lane, ", and at least one of them has the scope of its block alone");
            }
        }
        remember(cell, mine);
    }

    Stamp stamp(Stamp::Kind kind, unsigned lane) const {
        return {view_.now, access_->site, kind, access_->threads.warp * warp_size + lane};
    }
    Ordering::Distance distance(Stamp earlier, Stamp mine) const {
        return view_.distance(earlier.time, earlier.thread(), mine.thread());
    }
    bool races(Stamp earlier, Stamp mine) const {
        return distance(earlier, mine) != Ordering::ordered &&
               !view_.follows(earlier.time, earlier.thread(), earlier.kind() >= Stamp::strong_read, mine.thread());
    }
    void remember(Cell& cell, Stamp mine) const {
        if (const auto last = distance(cell.last, mine);
            last != Ordering::ordered && last > distance(cell.distant, mine))
            cell.distant = cell.last;
        cell.last = mine;
    }

    [[noreturn]] void fail(Stamp earlier, bool it_wrote, unsigned lane, const char* remark = "") const {
        const Accessor& other = accessors_[earlier.site()];
        const auto kind = other.is_update ? Access::Kind::update : it_wrote ? Access::Kind::write : Access::Kind::read;
        const std::string problem = describe(access_->kind, access_->size) + " races with " +
                                    describe(kind, other.size) + " at " + grid_.place(earlier.site()).text() +
                                    " by block " +
                                    index_in(grid_.launch().grid, ordering_.block_at(earlier.time)).text() +
                                    ", thread " + index_in(grid_.launch().block, earlier.thread()).text() + remark;
        Finding finding = grid_.finding(Finding::Kind::race, problem, access_->site, access_->threads.block,
                                        access_->threads.warp * warp_size + lane);
        finding.target = grid_.target(*access_, lane);
        throw Fault(std::move(finding));
    }

    const Grid& grid_;
    Ordering& ordering_;
    History history_;
    std::vector<Accessor> accessors_; ///< By site.
    const Access* access_ = nullptr;  ///< The one in hand.
    Ordering::View view_;
};

} // namespace

void add_race_check(Grid& grid, Observers& observers) {
    auto ordering = std::make_unique<Ordering>();
    observers.push_back(std::make_unique<RaceCheck>(grid, *ordering));
    observers.push_back(std::move(ordering));
}

} // namespace latecu::ptx
