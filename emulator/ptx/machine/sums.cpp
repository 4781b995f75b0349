#include "sums.hpp"

#include <atomic>
#include <utility>

namespace latecu::ptx {

void Sums::make(const Entry& entry) {
    if (entry.key % 2 == 1)
        std::atomic_ref(*reinterpret_cast<u64*>(entry.key - 1)) += entry.amount;
    else
        std::atomic_ref(*reinterpret_cast<u32*>(entry.key)) += static_cast<u32>(entry.amount);
}

void Sums::give(Entry& entry, std::uintptr_t key) {
    if (entry.key == 0)
        in_use_.push_back(&entry);
    else
        make(entry);
    entry = {key, 0};
}

void Sums::settle() {
    for (Entry* entry : in_use_)
        make(std::exchange(*entry, {}));
    in_use_.clear();
}

} // namespace latecu::ptx
