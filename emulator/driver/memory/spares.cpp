#include "emulator/driver/memory/spares.hpp"

#include <algorithm>
#include <bit>

namespace latecu::emulator {

std::size_t Spares::capacity_for(std::size_t size) {
    return round_up(size, std::clamp<std::size_t>(std::bit_floor(size) / 8, 512, 32 << 20));
}

std::shared_ptr<Lot> Spares::take(std::size_t size, Id stream) {
    const std::size_t capacity = capacity_for(size);
    if (const auto own = being_freed_.find({stream, capacity}); own != being_freed_.end()) {
        own->second->offer.reset();
        return being_freed_.extract(own).mapped();
    }
    const auto idle = idle_.find(capacity);
    if (idle == idle_.end())
        return nullptr;
    idle_bytes_ -= idle->second->last_size;
    return idle_.extract(idle).mapped();
}

void Spares::start_freeing(const std::shared_ptr<Lot>& lot, const std::shared_ptr<Allocation>& allocation, Id stream) {
    lot->leaving.push_back(allocation);
    lot->offer = being_freed_.emplace(std::pair(stream, lot->capacity), lot);
}

void Spares::end_freeing(const std::shared_ptr<Lot>& lot, const Allocation& allocation) {
    const auto left = std::ranges::find_if(lot->leaving, [&](const auto& each) { return each.get() == &allocation; });
    if (left != lot->leaving.end())
        lot->leaving.erase(left);
    if (!lot->offer || !lot->leaving.empty())
        return;
    being_freed_.erase(*lot->offer);
    lot->offer.reset();
    idle_.emplace(lot->capacity, lot);
    idle_bytes_ += lot->last_size;
}

void Spares::shrink_to(std::size_t bytes) {
    while (idle_bytes_ > bytes)
        idle_bytes_ -= idle_.extract(std::prev(idle_.end())).mapped()->last_size;
}

} // namespace latecu::emulator
