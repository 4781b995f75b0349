// Freed allocations keep their addresses for a while, so that a stale pointer is known for one.
#include "emulator/driver/memory/memory.hpp"
#include "emulator/sim/simulator.hpp"

namespace latecu::emulator {
namespace {

constexpr std::size_t max_allocations = 256, max_bytes = 64 << 20;

struct Quarantine {
    std::deque<std::shared_ptr<Allocation>> freed;
    std::size_t bytes = 0;
};

} // namespace

bool Simulator::quarantine(Allocation& allocation) {
    if (allocation.size > max_bytes)
        return false;
    auto& [freed, bytes] = singleton<Quarantine>();
    freed.push_back(share(allocation));
    bytes += allocation.size;
    while (freed.size() > max_allocations || bytes > max_bytes) {
        forget(*freed.front());
        bytes -= freed.front()->size;
        freed.pop_front();
    }
    return true;
}

} // namespace latecu::emulator
