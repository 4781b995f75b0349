// Two accesses race if they overlap, one writes, nothing orders them, and they are not both atomic or volatile.
#include "checks.hpp"
#include "invented_reads.hpp"
#include "runs.hpp"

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
    RaceCheck(const Grid& grid, Ordering& ordering) : grid_(grid), ordering_(ordering), invented_(*grid.code.module) {}

    void accessed(const Access& access) override {
        if (access.allocation.is_read_only || access.site >= Stamp::most_sites || ordering_.is_exhausted())
            return;
        const bool is_strong = learn(access);
        access_ = &access;
        view_ = ordering_.view(access);
        if (is_strong) {
            for_each_cell<&RaceCheck::use_strongly>(access.threads.lanes);
            ordering_.signal(access);
        } else if (access.kind == Access::Kind::read) {
            // A cell holds two readers, so of neighbours that read one address the first two stand for all.
            for_each_cell<&RaceCheck::read>(try_runs(read_run) & ~(access.repeating & access.repeating << 1));
        } else {
            for_each_cell<&RaceCheck::write>(try_runs(write_run));
        }
    }

    // The heap orders the last owner of its bytes before the next.
    void heap_changed(const WarpLanes& /*thread*/, const Allocation& block, bool is_allocated) override {
        if (is_allocated && block.data)
            history_.forget(reinterpret_cast<std::uintptr_t>(block.data), block.size);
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

    std::uintptr_t address_of(unsigned lane) const {
        return reinterpret_cast<std::uintptr_t>(access_->allocation.data + access_->offsets[lane]);
    }

    // Returns the lanes that are left to do.
    u32 try_runs(const Variants<bool(const Run&)>& record) {
        const Access& access = *access_;
        u32 left = access.threads.lanes;
        for (const unsigned lane : Bits{access.following >> 1 & ~access.following}) {
            const std::uintptr_t address = address_of(lane);
            Page& page = history_.page(address, access.size);
            if (page.cell_size() != access.size)
                continue;
            const std::size_t first = page.index_of(address), room = page.index_of(Page::size - 1) + 1 - first;
            const unsigned count = std::min(access.run_from(lane), static_cast<unsigned>(room));
            if (record[grid_.variant]({page, first, count, stamp(Stamp::plain, lane), view_.horizon()}))
                left &= ~(whole_warp >> (warp_size - count) << lane);
        }
        return left;
    }

    template <auto visit>
    void for_each_cell(u32 lanes) {
        const unsigned size = access_->size, piece = std::min(size, History::widest_cell);
        for (const unsigned lane : Bits{lanes})
            for (std::uintptr_t address = address_of(lane), end = address + size; address < end;) {
                Page& page = history_.page(address, piece);
                (this->*visit)(page, page.index_of(address), lane);
                address += page.cell_size();
            }
    }

    void read(Page& page, std::size_t i, unsigned lane) {
        const Cell cell = page.cell(i);
        const Stamp mine = stamp(Stamp::plain, lane);
        if (races(cell.write, mine) && cell.write.kind() != Stamp::repeated_write && !is_invented(mine, page, i))
            fail(cell.write, true, lane);
        for (const Stamp& other : {cell.last, cell.distant})
            if (other.kind() == Stamp::strong_write && !accessors_[other.site()].may_be_previewed &&
                races(other, mine) && !is_invented(mine, page, i))
                fail(other, true, lane);
        remember(page, i, mine);
    }

    // Threads that all store one value may each go on to read it: whichever store they see, it is the same.
    void write(Page& page, std::size_t i, unsigned lane) {
        const Cell cell = page.cell(i);
        const Stamp mine = stamp(Stamp::plain, lane);
        const bool changes = (access_->unchanged >> lane & 1) == 0, meets_write = races(cell.write, mine);
        if (meets_write && changes)
            fail(cell.write, true, lane);
        if (!changes && (meets_write || cell.write.kind() == Stamp::repeated_write)) {
            page.open(page.write)[i] = stamp(Stamp::repeated_write, lane);
            return;
        }
        for (const Stamp& other : {cell.last, cell.distant})
            if (races(other, mine) && !is_invented(other, page, i))
                fail(other, other.kind() == Stamp::strong_write, lane);
        page.open(page.write)[i] = mine;
        page.clear(page.last, i, 1);
        page.clear(page.distant, i, 1);
    }

    void use_strongly(Page& page, std::size_t i, unsigned lane) {
        const Cell cell = page.cell(i);
        const bool writes = (access_->stored >> lane & 1) != 0;
        const Stamp mine = stamp(writes ? Stamp::strong_write : Stamp::strong_read, lane);
        if (races(cell.write, mine) && (writes || cell.write.kind() != Stamp::repeated_write))
            fail(cell.write, true, lane);
        for (const Stamp& other : {cell.last, cell.distant}) {
            const bool other_writes = other.kind() == Stamp::strong_write;
            if (other.time == 0 || (!writes && !other_writes))
                continue;
            if (other.kind() == Stamp::plain) {
                if (!accessors_[mine.site()].may_be_previewed && races(other, mine) && !is_invented(other, page, i))
                    fail(other, false, lane);
            } else if (std::min(access_->scope, accessors_[other.site()].scope) == Scope::block &&
                       distance(other, mine) == Ordering::in_grid && races(other, mine)) {
                fail(other, other_writes, lane, ", and at least one of them has the scope of its block alone");
            }
        }
        remember(page, i, mine);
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
    // Accesses are aligned to their size, so a cell's place in its page gives its place in the access.
    [[gnu::noinline]] bool is_invented(Stamp reader, const Page& page, std::size_t i) {
        const unsigned size = page.cell_size();
        return reader.kind() == Stamp::plain &&
               invented_.include(*grid_.code.sites[reader.site()], i * size % accessors_[reader.site()].size, size);
    }
    void remember(Page& page, std::size_t i, Stamp mine) const {
        Stamp& last = page.open(page.last)[i];
        if (const auto away = distance(last, mine);
            away != Ordering::ordered && away > distance(page.distant.data()[i], mine))
            page.open(page.distant)[i] = last;
        last = mine;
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
    InventedReads invented_;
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
