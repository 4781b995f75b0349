// The check for reads of what `cp.async` or `cp.async.bulk` has yet to deliver.
//
// The executor makes each copy at once. Here its bytes stay pending until its thread has waited for its group, or some
// thread has passed the mbarrier that it signals.
#include "../machine/block.hpp"
#include "checks.hpp"
#include "state/per_block.hpp"

namespace latecu::ptx {
namespace {

/// No copy is smaller, or less aligned.
constexpr u64 word_size = 4;

/// What one thread copies to consecutive bytes.
struct Copy {
    u64 start = 0, size = 0; ///< An offset in shared memory, or an address in global memory.
    Site site = 0;
    unsigned thread = 0;
    BlockId block = 0, owner = 0;
    u32 group = 0;                      ///< How many groups its thread had committed.
    const std::byte* barrier = nullptr; ///< The first mbarrier that it signals.
};

/// One thread's copies of one kind that it has not waited for, oldest first.
struct Queue {
    std::vector<Copy> copies;
    u32 commits = 0;
};

struct Issuer {
    Site site = no_index; ///< That, if the word is not pending.
    unsigned thread = 0;
    BlockId block = 0;
};

struct BlockState {
    std::vector<Issuer> words; ///< Of shared memory.
    std::size_t pending_words = 0;
    std::vector<Queue> to_shared, to_global; ///< By thread: `cp.async`, and bulk copies.
    std::vector<unsigned> global_issuers;    ///< The threads that have made the latter.
    std::vector<Copy> in_bulk;               ///< To shared memory, until the same op signals their mbarriers.
    /// The copies that each of its mbarriers delivers.
    std::unordered_map<const std::byte*, std::vector<Copy>> by_barrier;
};

void append(std::vector<Copy>& copies, const Copy& copy) {
    if (!copies.empty())
        if (Copy& last = copies.back(); last.start + last.size == copy.start && last.site == copy.site &&
                                        last.thread == copy.thread && last.owner == copy.owner &&
                                        last.group == copy.group && !last.barrier) {
            last.size += copy.size;
            return;
        }
    copies.push_back(copy);
}

class EarlyReadCheck final : public Observer {
public:
    EarlyReadCheck(const Grid& grid, Findings& findings, Observer& race_check)
        : grid_(grid), findings_(findings), race_check_(race_check) {}

    void block_starts(BlockId id) override {
        BlockState& block = blocks_.start(id);
        block.words.resize(grid_.shared_bytes() / word_size + 1);
        if (std::exchange(block.pending_words, 0) != 0)
            std::ranges::fill(block.words, Issuer{});
        for (std::vector<Queue>* queues : {&block.to_shared, &block.to_global}) {
            queues->resize(grid_.threads_in_block);
            for (Queue& queue : *queues)
                queue.copies.clear();
        }
        block.global_issuers.clear();
        block.in_bulk.clear();
        block.by_barrier.clear();
    }
    void block_ends(BlockId id) override { blocks_.end(id); }

    void accessed(const Access& access) override {
        const Form& form = *grid_.code.sites[access.site]->form;
        if (form.opcode == Opcode::cp && access.kind == Access::Kind::write)
            issue(access, form.has(Modifier::bulk));
        else if (form.opcode == Opcode::cp && access.kind == Access::Kind::update)
            signal(access, form.has(Modifier::bulk));
        else if (access.kind != Access::Kind::write)
            access.is_shared ? read_shared(access) : read_global(access);
    }

    void copy_group_operated(const Gang& gang, const CopyGroupOperation& operation) override {
        BlockState& block = blocks_[gang.block->id];
        for (const unsigned lane : gang.active) {
            Queue& queue = (operation.is_bulk ? block.to_global : block.to_shared)[gang.first_thread + lane];
            queue.commits += operation.commits;
            if (operation.waits)
                std::erase_if(queue.copies, [&](const Copy& copy) {
                    const bool is_complete = queue.commits - copy.group > operation.pending;
                    if (is_complete && !operation.is_bulk)
                        deliver_to_waiter(gang, block, copy);
                    return is_complete;
                });
        }
    }

    void mbarrier_passed(BlockId id, const std::byte* barrier) override {
        BlockState& block = blocks_[id];
        const auto copies = block.by_barrier.find(barrier);
        if (copies == block.by_barrier.end())
            return;
        for (const Copy& copy : copies->second) {
            deliver(block, copy);
            if (copy.block == id)
                std::erase_if(block.to_shared[copy.thread].copies,
                              [&](const Copy& each) { return each.barrier && each.start == copy.start; });
        }
        copies->second.clear();
    }

private:
    void issue(const Access& access, bool is_bulk) {
        BlockState &block = blocks_[access.block], &owner = blocks_[access.owner];
        access.for_each_thread([&](unsigned thread, u64 offset) {
            Queue& queue = (access.is_shared ? block.to_shared : block.to_global)[thread];
            const Copy copy{access.allocation.address + offset,
                            access.size,
                            access.site,
                            thread,
                            access.block,
                            access.owner,
                            queue.commits};
            if (!is_bulk)
                queue.copies.push_back(copy);
            else
                append(access.is_shared ? block.in_bulk : queue.copies, copy);
            if (access.is_shared)
                for (Issuer& word : words_of(owner, copy))
                    owner.pending_words += std::exchange(word, {access.site, thread, access.block}).site == no_index;
            else if (std::ranges::count(block.global_issuers, thread) == 0)
                block.global_issuers.push_back(thread);
        });
    }

    void signal(const Access& access, bool is_bulk) {
        BlockState &block = blocks_[access.block], &owner = blocks_[access.owner];
        access.for_each_thread([&](unsigned thread, u64 offset) {
            const std::byte* const barrier = access.allocation.data + offset;
            for (Copy& copy : is_bulk ? block.in_bulk : block.to_shared[thread].copies) {
                if (copy.thread != thread)
                    continue;
                if (copy.owner == access.owner)
                    owner.by_barrier[barrier].push_back(copy);
                else // PTX has the mbarrier beside the destination, so no wait is defined for this one.
                    deliver(blocks_[copy.owner], copy);
                copy.barrier = copy.barrier ? copy.barrier : barrier;
            }
        });
        std::erase_if(block.in_bulk, [](const Copy& copy) { return copy.barrier != nullptr; });
    }

    static std::span<Issuer> words_of(BlockState& block, const Copy& copy) {
        return std::span(block.words).subspan(copy.start / word_size, copy.size / word_size);
    }

    static void deliver(BlockState& block, const Copy& copy) {
        for (Issuer& word : words_of(block, copy))
            block.pending_words -= std::exchange(word.site, no_index) != no_index;
    }

    // Other threads still need a barrier after the wait, so to the race check the write is made now.
    void deliver_to_waiter(const Gang& gang, BlockState& block, const Copy& copy) {
        deliver(block, copy);
        if (copy.barrier)
            return;
        const Tile tile = Tile::row(copy.start, 0, copy.thread, 1);
        race_check_.accessed({.gang = &gang,
                              .block = copy.block,
                              .site = copy.site,
                              .kind = Access::Kind::write,
                              .is_shared = true,
                              .size = static_cast<u32>(copy.size),
                              .owner = copy.block,
                              .allocation = {.size = grid_.shared_bytes(), .data = gang.block->shared},
                              .tiles = {&tile, 1},
                              .lowest = copy.start,
                              .end = copy.start + copy.size});
    }

    void read_shared(const Access& access) {
        const BlockState& owner = blocks_[access.owner];
        if (owner.pending_words == 0)
            return;
        access.for_each_thread([&](unsigned thread, u64 offset) {
            for (u64 word = offset / word_size; word * word_size < offset + access.size; ++word)
                if (owner.words[word].site != no_index)
                    return report(access, thread, offset, owner.words[word]);
        });
    }

    void read_global(const Access& access) {
        const BlockState& block = blocks_[access.block];
        for (const unsigned issuer : block.global_issuers)
            for (const Copy& copy : block.to_global[issuer].copies) {
                const auto overlaps = [&](u64 start, u64 end) {
                    return access.allocation.address + start < copy.start + copy.size &&
                           copy.start < access.allocation.address + end;
                };
                if (overlaps(access.lowest, access.end))
                    access.for_each_thread([&](unsigned thread, u64 offset) {
                        if (overlaps(offset, offset + access.size))
                            report(access, thread, offset, {copy.site, copy.thread, copy.block});
                    });
            }
    }

    void report(const Access& access, unsigned thread, u64 offset, const Issuer& issuer) {
        findings_.add(Finding::Kind::early_read, access.site, issuer.site, [&] {
            OtherSide copy = grid_.other_side("the copy", issuer.site, issuer.block, issuer.thread);
            Finding finding =
                access.gang->finding(Finding::Kind::early_read,
                                     describe(access.kind, access.size) +
                                         " comes before any wait for the asynchronous copy " + describe(copy),
                                     access.site, thread);
            finding.target = grid_.target(access, offset);
            finding.other = std::move(copy);
            return finding;
        });
    }

    const Grid& grid_;
    Findings& findings_;
    Observer& race_check_;
    PerBlock<BlockState> blocks_;
};

} // namespace

std::unique_ptr<Observer> make_early_read_check(const Grid& grid, Findings& findings, Observer& race_check) {
    return std::make_unique<EarlyReadCheck>(grid, findings, race_check);
}

} // namespace latecu::ptx
