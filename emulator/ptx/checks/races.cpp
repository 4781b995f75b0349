// The check for data races. Two accesses race if they overlap, one writes, nothing orders them, and they are not both
// atomic or volatile.
#include "checks.hpp"
#include "contiguous_accesses.hpp"
#include "speculative_loads.hpp"

namespace latecu::ptx {
namespace {

/// What is needed to judge and to describe an instruction's earlier accesses.
struct SiteInfo {
    u8 size = 0;
    Scope scope{};
    bool is_update = false;
    /// Whether it is an atomic update that code often precedes with a plain read, as it does a compare-and-swap loop or
    /// an `atomicMax`. Such a read is not reported. A plain read of a counter or a sum is.
    bool may_follow_plain_read = false;
};

class RaceCheck final : public Observer {
public:
    RaceCheck(const Grid& grid, HappensBefore& happens_before)
        : grid_(grid), happens_before_(happens_before), speculative_(*grid.code.module) {}

    void accessed(const Access& access) override {
        if (access.allocation.is_read_only || access.site >= AccessRecord::max_sites || happens_before_.is_exhausted())
            return;
        const bool is_strong = note_site(access);
        access_ = &access;
        view_ = happens_before_.view(access);
        if (is_strong) {
            for_each_cell<&RaceCheck::access_strongly>(access.threads.lanes);
            happens_before_.signal(access);
        } else if (access.kind == Access::Kind::read) {
            // A cell holds two readers, so of neighbours that read one address the first two stand for all.
            for_each_cell<&RaceCheck::read>(try_contiguous(record_contiguous_read) &
                                            ~(access.repeating & access.repeating << 1));
        } else {
            for_each_cell<&RaceCheck::write>(try_contiguous(record_contiguous_write));
        }
    }

    // The heap orders the last owner of its bytes before the next.
    void heap_changed(const WarpLanes& /*thread*/, const Allocation& block, bool is_allocated) override {
        if (is_allocated && block.data)
            shadow_.forget(reinterpret_cast<std::uintptr_t>(block.data), block.size);
    }

private:
    // Returns whether the access is strong. Before sm_70, bypassing the L1 cache was the way to make it so.
    bool note_site(const Access& access) {
        if (access.site >= sites_.size())
            sites_.resize(access.site + 1);
        const Form& form = *grid_.code.sites[access.site]->form;
        const bool is_update = access.kind == Access::Kind::update;
        sites_[access.site] = {static_cast<u8>(access.size), access.scope, is_update,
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
    u32 try_contiguous(const Variants<bool(const ContiguousAccess&)>& record) {
        const Access& access = *access_;
        u32 left = access.threads.lanes;
        for (const unsigned lane : Bits{access.following >> 1 & ~access.following}) {
            const std::uintptr_t address = address_of(lane);
            Page& page = shadow_.page(address, access.size);
            if (page.cell_size() != access.size)
                continue;
            const std::size_t first = page.index_of(address), room = page.index_of(Page::size - 1) + 1 - first;
            const unsigned count = std::min(access.run_from(lane), static_cast<unsigned>(room));
            if (record[grid_.variant](
                    {page, first, count, record_of(AccessRecord::plain, lane), view_.ordered_times()}))
                left &= ~(whole_warp >> (warp_size - count) << lane);
        }
        return left;
    }

    template <auto visit>
    void for_each_cell(u32 lanes) {
        const unsigned size = access_->size, piece = std::min(size, AccessShadow::max_cell_size);
        for (const unsigned lane : Bits{lanes})
            for (std::uintptr_t address = address_of(lane), end = address + size; address < end;) {
                Page& page = shadow_.page(address, piece);
                (this->*visit)(page, page.index_of(address), lane);
                address += page.cell_size();
            }
    }

    void read(Page& page, std::size_t i, unsigned lane) {
        const Cell cell = page.cell(i);
        const AccessRecord current = record_of(AccessRecord::plain, lane);
        if (races(cell.write, current) && cell.write.kind() != AccessRecord::repeated_write &&
            !is_speculative(current, page, i))
            report(cell.write, true, lane);
        for (const AccessRecord& other : {cell.last, cell.farthest})
            if (other.kind() == AccessRecord::strong_write && !sites_[other.site()].may_follow_plain_read &&
                races(other, current) && !is_speculative(current, page, i))
                report(other, true, lane);
        remember(page, i, current);
    }

    // Threads that all store one value may each go on to read it: whichever store they see, it is the same.
    void write(Page& page, std::size_t i, unsigned lane) {
        const Cell cell = page.cell(i);
        const AccessRecord current = record_of(AccessRecord::plain, lane);
        const bool changes = (access_->unchanged >> lane & 1) == 0, races_with_write = races(cell.write, current);
        if (races_with_write && changes)
            report(cell.write, true, lane);
        if (!changes && (races_with_write || cell.write.kind() == AccessRecord::repeated_write)) {
            page.writable(page.write)[i] = record_of(AccessRecord::repeated_write, lane);
            return;
        }
        for (const AccessRecord& other : {cell.last, cell.farthest})
            if (races(other, current) && !is_speculative(other, page, i))
                report(other, other.kind() == AccessRecord::strong_write, lane);
        page.writable(page.write)[i] = current;
        page.clear(page.last, i, 1);
        page.clear(page.farthest, i, 1);
    }

    void access_strongly(Page& page, std::size_t i, unsigned lane) {
        const Cell cell = page.cell(i);
        const bool writes = (access_->stored >> lane & 1) != 0;
        const AccessRecord current = record_of(writes ? AccessRecord::strong_write : AccessRecord::strong_read, lane);
        if (races(cell.write, current) && (writes || cell.write.kind() != AccessRecord::repeated_write))
            report(cell.write, true, lane);
        for (const AccessRecord& other : {cell.last, cell.farthest}) {
            const bool other_writes = other.kind() == AccessRecord::strong_write;
            if (other.time == 0 || (!writes && !other_writes))
                continue;
            if (other.kind() == AccessRecord::plain) {
                if (!sites_[current.site()].may_follow_plain_read && races(other, current) &&
                    !is_speculative(other, page, i))
                    report(other, false, lane);
            } else if (!access_->is_shared && std::min(access_->scope, sites_[other.site()].scope) == Scope::block &&
                       distance(other, current) == HappensBefore::in_grid && races(other, current)) {
                report(other, other_writes, lane, ", and at least one of them has the scope of its block alone");
            }
        }
        remember(page, i, current);
    }

    AccessRecord record_of(AccessRecord::Kind kind, unsigned lane) const {
        return {view_.now, access_->site, kind, access_->threads.warp * warp_size + lane};
    }
    HappensBefore::Distance distance(AccessRecord earlier, AccessRecord current) const {
        return view_.distance(earlier.time, earlier.thread(), current.thread());
    }
    bool races(AccessRecord earlier, AccessRecord current) const {
        return distance(earlier, current) != HappensBefore::ordered &&
               !view_.follows(earlier.time, earlier.thread(), earlier.kind() >= AccessRecord::strong_read,
                              current.thread());
    }
    // Accesses are aligned to their size, so a cell's place in its page gives its place in the access.
    [[gnu::noinline]] bool is_speculative(AccessRecord reader, const Page& page, std::size_t i) {
        const unsigned size = page.cell_size();
        return reader.kind() == AccessRecord::plain &&
               speculative_.may_be_speculative(*grid_.code.sites[reader.site()], i * size % sites_[reader.site()].size,
                                               size);
    }
    void remember(Page& page, std::size_t i, AccessRecord current) const {
        AccessRecord& last = page.writable(page.last)[i];
        if (const auto last_distance = distance(last, current);
            last_distance != HappensBefore::ordered && last_distance > distance(page.farthest.data()[i], current))
            page.writable(page.farthest)[i] = last;
        last = current;
    }

    [[noreturn]] void report(AccessRecord earlier, bool it_wrote, unsigned lane, const char* remark = "") const {
        const SiteInfo& other = sites_[earlier.site()];
        const auto kind = other.is_update ? Access::Kind::update : it_wrote ? Access::Kind::write : Access::Kind::read;
        const std::string problem = describe(access_->kind, access_->size) + " races with " +
                                    describe(kind, other.size) + " at " + grid_.place(earlier.site()).text() +
                                    " by block " +
                                    index_in(grid_.launch().grid, happens_before_.block_at(earlier.time)).text() +
                                    ", thread " + index_in(grid_.launch().block, earlier.thread()).text() + remark;
        Finding finding = grid_.finding(Finding::Kind::race, problem, access_->site, access_->threads.block,
                                        access_->threads.warp * warp_size + lane);
        finding.target = grid_.target(*access_, lane);
        throw Fault(std::move(finding));
    }

    const Grid& grid_;
    HappensBefore& happens_before_;
    AccessShadow shadow_;
    SpeculativeLoads speculative_;
    std::vector<SiteInfo> sites_;    ///< By site.
    const Access* access_ = nullptr; ///< The one that is being checked.
    HappensBefore::View view_;
};

} // namespace

void add_race_check(Grid& grid, Observers& observers) {
    auto happens_before = std::make_unique<HappensBefore>(grid);
    observers.push_back(std::make_unique<RaceCheck>(grid, *happens_before));
    observers.push_back(std::move(happens_before));
}

} // namespace latecu::ptx
