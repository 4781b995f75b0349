// Writes deferred additions to memory, with the host's atomics.
#include "deferred_adds.hpp"

#include <atomic>
#include <utility>

namespace latecu::ptx {

void DeferredAdds::apply(const Entry& entry) {
    if (entry.key % 2 == 1)
        std::atomic_ref(*reinterpret_cast<u64*>(entry.key - 1)) += entry.amount;
    else
        std::atomic_ref(*reinterpret_cast<u32*>(entry.key)) += static_cast<u32>(entry.amount);
}

void DeferredAdds::reuse(Entry& entry, std::uintptr_t key) {
    if (entry.key == 0)
        in_use_.push_back(&entry);
    else
        apply(entry);
    entry = {key, 0};
}

void DeferredAdds::flush() {
    for (Entry* entry : in_use_)
        apply(std::exchange(*entry, {}));
    in_use_.clear();
    allocations_.clear();
}

void DeferredAdds::note_allocation(const std::byte* data) {
    constexpr std::size_t max_allocations = 16;
    if (has_allocation(data))
        return;
    if (allocations_.size() == max_allocations)
        flush();
    allocations_.push_back(data);
}

} // namespace latecu::ptx
