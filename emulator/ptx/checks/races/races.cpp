// The check for data races. Two accesses race if they overlap, one writes, nothing orders them, and they are not both
// atomic or volatile.
#include "races.hpp"

#include "../../machine/gang.hpp"
#include "backlog.hpp"
#include "scattered_accesses.hpp"
#include "speculative_loads.hpp"

#include <cstring>
#include <utility>

namespace latecu::ptx {
namespace {

using Stored = std::array<std::byte, 32>;

Stored stored_by(const Access& store, unsigned thread) {
    Stored bytes{};
    const unsigned lane = thread - store.gang->first_thread;
    if (store.values) {
        std::memcpy(bytes.data(), store.values + std::size_t{lane} * store.size, store.size);
        return bytes;
    }
    const unsigned count = store.op->sources - 1U, size = store.size / count;
    for (unsigned i = 0; i < count; ++i) {
        const u64 bits = store.gang->get(store.op->source(1 + i), lane);
        std::memcpy(&bytes[std::size_t{i} * size], &bits, size);
    }
    return bytes;
}

std::optional<u64> offset_of(const Access& access, unsigned thread) {
    const auto next = std::ranges::upper_bound(access.tiles, thread, {}, &Tile::thread);
    if (next == access.tiles.begin())
        return {};
    const Tile& tile = next[-1];
    const unsigned from_first = thread - tile.thread, row = tile.rows == 1 ? 0 : from_first / tile.pitch;
    const unsigned column = from_first - row * tile.pitch;
    if (row >= tile.rows || column >= tile.length)
        return {};
    return tile.offset + static_cast<u64>(tile.row_step * row + tile.step * column);
}

bool is_scattered(const Access& access) {
    return access.tiles.size() > gang_size / 16 || (access.tiles[0].step != 0 && access.tiles[0].step != access.size);
}

/// An allocation, or a block's shared memory.
struct Region {
    Backlog backlog;
    Time since = 0; ///< See HappensBefore::View::private_since.
};

/// What is needed to judge and to describe an instruction's earlier accesses.
struct SiteInfo {
    u8 size = 0;
    Scope scope{};
    bool is_update = false;
    /// Whether it is an atomic update that code often precedes with a plain read, as it does a compare-and-swap loop or
    /// an `atomicMax`. Such a read is not reported. A plain read of a counter or a sum is.
    bool may_follow_plain_read = false;
    bool bypasses_cache = false;
    const std::byte* memory = nullptr; ///< What it last accessed.
    Region* region = nullptr;
};

class RaceCheck final : public Observer {
public:
    RaceCheck(const Grid& grid, Findings& findings, HappensBefore& happens_before)
        : grid_(grid), findings_(findings), happens_before_(happens_before), speculative_(*grid.code.module) {}

    void accessed(const Access& access) override {
        if (access.allocation.is_read_only || access.site >= AccessRecord::max_sites || happens_before_.is_exhausted())
            return;
        SiteInfo& site = note_site(access);
        access_ = &access;
        happens_before_.update(view_, access);
        ordered_times_ = view_.ordered_times();
        // Before sm_70, bypassing the L1 cache was the way to make an access strong.
        const bool is_strong = access.order != Order::weak || (site.bypasses_cache && !access.is_shared);
        if (Backlog* const backlog = backlog_of(site)) {
            if (!is_strong && backlog->add(access, record_of(AccessRecord::plain, 0), ordered_times_))
                return;
            backlog->flush(shadow_, access.allocation.data, grid_.variant);
        }
        if (is_strong)
            return check_strong_access();
        if (access.kind == Access::Kind::read && is_scattered(access))
            return check_scattered<AccessRecord::plain, &RaceCheck::read>();
        for (const Tile& tile : access.tiles)
            tile.for_each_row([&](unsigned thread, u64 offset) { check_plain_row(tile, thread, offset); });
    }

    // The heap orders the last owner of its bytes before the next.
    void heap_changed(const WarpLanes& /*thread*/, const Allocation& block, bool is_allocated) override {
        if (is_allocated && block.data)
            shadow_.forget(reinterpret_cast<std::uintptr_t>(block.data), block.size);
    }

private:
    SiteInfo& note_site(const Access& access) {
        if (access.site >= sites_.size())
            sites_.resize(access.site + 1);
        SiteInfo& site = sites_[access.site];
        if (site.size == 0) {
            const Form& form = *grid_.code.sites[access.site]->form;
            site.scope = access.scope;
            site.is_update = access.kind == Access::Kind::update;
            site.may_follow_plain_read = site.is_update && !form.has(Modifier::add) && !form.has(Modifier::inc) &&
                                         !form.has(Modifier::dec) && !form.has(Modifier::xor_);
            site.bypasses_cache = form.opcode != Opcode::cp &&
                                  (form.has(Modifier::cg) || form.has(Modifier::cv) || form.has(Modifier::wt));
        }
        site.size = static_cast<u8>(access.size);
        return site;
    }

    Backlog* backlog_of(SiteInfo& site) {
        const Allocation& allocation = access_->allocation;
        const std::optional<Time> since = view_.private_since();
        if (allocation.is_heap_block || (access_->is_shared && !since))
            return nullptr;
        if (site.memory != allocation.data)
            site.region = &regions_[site.memory = allocation.data];
        if (since && std::exchange(site.region->since, *since) != *since)
            site.region->backlog.restart();
        return &site.region->backlog;
    }

    std::uintptr_t address_of(u64 offset) const {
        return reinterpret_cast<std::uintptr_t>(access_->allocation.data + offset);
    }

    void check_plain_row(const Tile& tile, unsigned first, u64 start) {
        const unsigned size = access_->size;
        const bool writes = access_->kind != Access::Kind::read;
        unsigned done = 0;
        if (tile.step == size && size <= AccessShadow::max_cell_size && tile.length > 2)
            done = record_contiguous[grid_.variant](
                shadow_,
                {address_of(start), size, tile.length, record_of(AccessRecord::plain, first), ordered_times_, writes});
        for (; done < tile.length; ++done) {
            const unsigned thread = first + done;
            const u64 offset = start + static_cast<u64>(tile.step * done);
            // A cell holds two readers, so of a warp's neighbours that read one address the first two stand for all.
            if (writes)
                for_each_cell<&RaceCheck::write>(thread, offset);
            else if (tile.step != 0 || done < 2 || thread % warp_size < 2)
                for_each_cell<&RaceCheck::read>(thread, offset);
        }
    }

    // Each warp's access may order the next. In a kernel that polls nothing, no thread ever receives such a signal.
    void check_strong_access() {
        const Access& access = *access_;
        has_block_scoped_atomics_ |= !access.is_shared && access.scope == Scope::block;
        if (!grid_.code.polls && access.kind != Access::Kind::read && !access.failed && !has_block_scoped_atomics_)
            return check_scattered<AccessRecord::strong_write, &RaceCheck::access_strongly>();
        HappensBefore::Signal signal{.threads = {access.block, access.tiles[0].thread / warp_size}};
        access.for_each_thread([&](unsigned thread, u64 offset) {
            if (thread / warp_size != signal.threads.warp) {
                happens_before_.signal(access, signal);
                happens_before_.update(view_, access);
                signal.threads = {access.block, thread / warp_size};
                signal.stored = 0;
            }
            for_each_cell<&RaceCheck::access_strongly>(thread, offset);
            signal.threads.lanes |= 1U << thread % warp_size;
            signal.stored |= u32{access.stores(thread)} << thread % warp_size;
            signal.addresses[thread % warp_size] = address_of(offset);
        });
        happens_before_.signal(access, signal);
    }

    template <AccessRecord::Kind kind, auto visit>
    [[gnu::flatten]] void check_scattered() {
        ScatteredRecorder<kind> recorder(shadow_, access_->size, record_of(kind, 0), ordered_times_);
        access_->for_each_thread([&, start = address_of(0)](unsigned thread, u64 offset) {
            if (!recorder.record(thread, start + offset))
                for_each_cell<visit>(thread, offset);
        });
    }

    template <auto visit>
    [[gnu::noinline]] void for_each_cell(unsigned thread, u64 offset) {
        const unsigned size = access_->size, piece = std::min(size, AccessShadow::max_cell_size);
        offset_ = offset;
        for (std::uintptr_t address = address_of(offset), end = address + size; address < end;) {
            Page& page = shadow_.page(address, piece);
            (this->*visit)(page, page.index_of(address), thread);
            address += page.cell_size();
        }
    }

    // Whether a thread's store changes what is there. Memory does not have the stores of the op's earlier threads yet.
    [[gnu::noinline]] bool changes(AccessRecord last_write, unsigned thread) const {
        const Access& store = *access_;
        if (!store.op)
            return false;
        if (!store.values && grid_.code.sites[store.site]->form->opcode != Opcode::st)
            return true;
        const Stored own = stored_by(store, thread);
        if (last_write.thread() < thread && offset_of(store, last_write.thread()) == offset_)
            return own != stored_by(store, last_write.thread());
        return std::memcmp(own.data(), store.allocation.data + offset_, store.size) != 0;
    }

    void read(Page& page, std::size_t i, unsigned thread) {
        const Cell cell = page.cell(i);
        const AccessRecord current = record_of(AccessRecord::plain, thread);
        if (races(cell.write, current) && cell.write.kind() != AccessRecord::repeated_write &&
            !is_speculative(current, page, i))
            report(cell.write, true, thread);
        for (const AccessRecord& other : {cell.last, cell.farthest})
            if (other.kind() == AccessRecord::strong_write && !sites_[other.site()].may_follow_plain_read &&
                races(other, current) && !is_speculative(current, page, i))
                report(other, true, thread);
        remember(page, i, current);
    }

    // Threads that all store one value may each go on to read it: whichever store they see, it is the same.
    void write(Page& page, std::size_t i, unsigned thread) {
        const Cell cell = page.cell(i);
        const AccessRecord current = record_of(AccessRecord::plain, thread);
        const bool races_with_write = races(cell.write, current);
        if ((races_with_write || cell.write.kind() == AccessRecord::repeated_write) && !changes(cell.write, thread)) {
            page.writable(page.write)[i] = record_of(AccessRecord::repeated_write, thread);
            return;
        }
        if (races_with_write)
            report(cell.write, true, thread);
        for (const AccessRecord& other : {cell.last, cell.farthest})
            if (races(other, current) && !is_speculative(other, page, i))
                report(other, other.kind() == AccessRecord::strong_write, thread);
        page.writable(page.write)[i] = current;
        page.clear(page.last, i, 1);
        page.clear(page.farthest, i, 1);
    }

    void access_strongly(Page& page, std::size_t i, unsigned thread) {
        const Cell cell = page.cell(i);
        const bool writes = access_->stores(thread);
        const AccessRecord current = record_of(writes ? AccessRecord::strong_write : AccessRecord::strong_read, thread);
        if (races(cell.write, current) && (writes || cell.write.kind() != AccessRecord::repeated_write))
            report(cell.write, true, thread);
        for (const AccessRecord& other : {cell.last, cell.farthest}) {
            const bool other_writes = other.kind() == AccessRecord::strong_write;
            if (other.time == 0 || (!writes && !other_writes))
                continue;
            if (other.kind() == AccessRecord::plain) {
                if (!sites_[current.site()].may_follow_plain_read && races(other, current) &&
                    !is_speculative(other, page, i))
                    report(other, false, thread);
            } else if (!access_->is_shared && std::min(access_->scope, sites_[other.site()].scope) == Scope::block &&
                       distance(other, current) == HappensBefore::in_grid && races(other, current)) {
                report(other, other_writes, thread, ", and at least one of them has the scope of its block alone");
            }
        }
        remember(page, i, current);
    }

    AccessRecord record_of(AccessRecord::Kind kind, unsigned thread) const {
        return {view_.now, access_->site, kind, thread};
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

    [[gnu::noinline]] void report(AccessRecord earlier, bool it_wrote, unsigned thread, const char* remark = "") {
        findings_.add(Finding::Kind::race, access_->site, earlier.site(), [&] {
            const SiteInfo& site = sites_[earlier.site()];
            const auto kind = site.is_update ? Access::Kind::update
                              : it_wrote     ? Access::Kind::write
                                             : Access::Kind::read;
            const char* const role = site.is_update ? "the other atomic operation"
                                     : it_wrote     ? "the other write"
                                                    : "the other read";
            OtherSide other =
                grid_.other_side(role, earlier.site(), happens_before_.block_at(earlier.time), earlier.thread());
            Finding finding = access_->gang->finding(Finding::Kind::race,
                                                     describe(access_->kind, access_->size) + " races with " +
                                                         describe(kind, site.size) + ' ' + describe(other) + remark,
                                                     access_->site, thread);
            finding.target = grid_.target(*access_, offset_);
            finding.other = std::move(other);
            return finding;
        });
    }

    const Grid& grid_;
    Findings& findings_;
    HappensBefore& happens_before_;
    std::unordered_map<const std::byte*, Region> regions_;
    AccessShadow shadow_;
    SpeculativeLoads speculative_;
    std::vector<SiteInfo> sites_;    ///< By site.
    const Access* access_ = nullptr; ///< The one that is being checked.
    u64 offset_ = 0;                 ///< That of its thread that is.
    HappensBefore::View view_;
    OrderedTimes ordered_times_;
    bool has_block_scoped_atomics_ = false; ///< On global memory, so far.
};

} // namespace

Observer& add_race_check(const Grid& grid, Findings& findings, std::vector<std::unique_ptr<Observer>>& observers) {
    auto happens_before = std::make_unique<HappensBefore>(grid);
    Observer& check = *observers.emplace_back(std::make_unique<RaceCheck>(grid, findings, *happens_before));
    observers.push_back(std::move(happens_before));
    return check;
}

} // namespace latecu::ptx
