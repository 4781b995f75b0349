// Atomic additions whose results nobody reads, which a host thread combines before it writes them to memory.
#pragma once

#include "../simd/lanes.hpp"

#include <algorithm>
#include <vector>

namespace latecu::ptx {

/// Integer additions commute, so they can be summed by address in a small table. That touches each contended cache line
/// once instead of once for each thread.
class DeferredAdds {
public:
    /// Call it before the first `add`.
    void make_room() { entries_.resize(capacity); }

    template <class Word>
    void add(std::byte* word, Word amount) {
        const auto address = reinterpret_cast<std::uintptr_t>(word);
        Entry& entry = entries_[address / sizeof(u32) % capacity];
        if (const std::uintptr_t key = address | (sizeof(Word) == sizeof(u64)); entry.key != key) [[unlikely]]
            reuse(entry, key);
        entry.amount += amount;
    }
    /// Writes them all to memory.
    void flush();

    /// Notes that additions may wait in the allocation whose bytes start at `data`. It comes before those additions.
    void note_allocation(const std::byte* data);
    bool has_allocation(const std::byte* data) const {
        return std::ranges::find(allocations_, data) != allocations_.end();
    }
    bool is_empty() const { return allocations_.empty(); }

private:
    static constexpr std::size_t capacity = 4096;

    struct Entry {
        std::uintptr_t key = 0; ///< The address, plus 1 if the word has 64 bits.
        u64 amount = 0;
    };

    static void apply(const Entry& entry);
    void reuse(Entry& entry, std::uintptr_t key);

    std::vector<Entry> entries_;
    std::vector<Entry*> in_use_;
    std::vector<const std::byte*> allocations_;
};

} // namespace latecu::ptx
