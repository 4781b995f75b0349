// Keeping the heap out of paths that make and drop an object each time round.
#pragma once

#include "api/host/host.hpp"

#include <array>
#include <atomic>
#include <new>

namespace latecu::detail {

/// A base for a final class T, which then reuses the storage of the last few that died. It takes no lock.
template <class T>
class Recycled {
public:
    static void* operator new(std::size_t size) {
        for (std::atomic<void*>& spare : spares_)
            if (spare.load(std::memory_order_relaxed) != nullptr)
                if (void* const storage = spare.exchange(nullptr, std::memory_order_acquire))
                    return storage;
        static const host::AtUnload hook(free_spares);
        return ::operator new(size);
    }

    static void operator delete(void* storage) noexcept {
        for (std::atomic<void*>& spare : spares_)
            if (spare.load(std::memory_order_relaxed) == nullptr)
                if (storage = spare.exchange(storage, std::memory_order_acq_rel); storage == nullptr)
                    return;
        ::operator delete(storage);
    }

private:
    static void free_spares() {
        for (std::atomic<void*>& spare : spares_)
            ::operator delete(spare.exchange(nullptr));
    }

    static inline std::array<std::atomic<void*>, 16> spares_{};
};

} // namespace latecu::detail
