// Memory that has addresses. Device memory is host memory, so that a host kernel can use the pointers it is given.
#pragma once

#include "emulator/driver/stream/queue.hpp"

namespace latecu::sim {

/// The alignment of every allocation and of the pitches that the driver chooses.
constexpr std::size_t allocation_alignment = 512;

/// Bytes on the host. Small ones start as rubbish, and come from the heap so that AddressSanitizer guards them; large
/// ones cost memory only as they are touched.
std::shared_ptr<std::byte> make_storage(std::size_t size);

/// What the advice on a managed range has been, and where it was last sent.
struct Advice {
    bool read_mostly = false;
    int preferred = sys::device_invalid;
    int last_prefetch = sys::device_invalid;
    std::set<int> accessed_by;
};

/// One allocation. Its handle is alive until the program frees it; in a stream's order, the memory lasts longer.
struct Allocation : Resident {
    enum Kind { plain, pooled, managed, pinned, registered, mapped };

    void retire() override;
    std::uint64_t public_handle() const override { return address; }
    std::size_t bytes() const override { return size; }
    bool on_host() const { return kind == pinned || kind == registered; }

    Kind kind = plain;
    sys::Deviceptr address = 0;
    std::size_t size = 0;
    std::shared_ptr<std::byte> storage;
    Device* device = nullptr;
    Charge charge;
    unsigned flags = 0;
    bool sync_memops = false;
    std::shared_ptr<Pool> pool;
    std::map<std::size_t, Advice> advice;      ///< Managed: runs of pages, by their offsets.
    std::map<int, sys::MemAccessFlags> access; ///< Mapped: by device.
};

/// Gives an allocation an address and a handle. It belongs to `parent`.
std::shared_ptr<Allocation> add_allocation(Allocation::Kind kind, const std::shared_ptr<Context>& context,
                                           Object* parent, Owner owner, std::shared_ptr<std::byte> storage,
                                           std::size_t size);
/// Allocates an allocation in the current context.
std::shared_ptr<Allocation> allocate(Allocation::Kind kind, std::size_t size);
/// The allocation that holds an address, which may have been freed lately; null for pageable memory.
std::shared_ptr<Allocation> find_allocation(sys::Deviceptr address);
/// The same, but it has to be there and alive.
std::shared_ptr<Allocation> get_allocation(sys::Deviceptr address);
/// Whether a kernel in `context` may use an allocation.
bool is_reachable(const Allocation& allocation, const Context& context);

/// Bytes that were found to lie within an allocation, or else in pageable memory.
struct Range {
    /// The bytes, for queued work; it faults if they have been freed since.
    std::byte* use() const;
    bool on_host() const { return !allocation || allocation->on_host(); }

    std::byte* data = nullptr;
    std::shared_ptr<Allocation> allocation; ///< Null if it is pageable.
};

/// Memory that a device can address.
Range device_range(sys::Deviceptr address, std::size_t size);
/// Memory that the host can address.
Range host_range(const void* pointer, std::size_t size);
/// Either.
Range unified_range(sys::Deviceptr address, std::size_t size);

inline sys::Deviceptr address_of(const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
}

inline std::byte* pointer_to(sys::Deviceptr address) {
    return reinterpret_cast<std::byte*>(static_cast<std::uintptr_t>(address));
}

struct Pool : Object {
    using Handle = sys::MemoryPool;

    std::size_t bytes() const override { return reserved.bytes(); }
    void retire() override;
    /// Gives back to the device what is unused, down to `keep` bytes.
    void trim(std::uint64_t keep);

    Device* device = nullptr;
    Charge reserved;
    std::size_t used = 0, max_size = 0;
    std::uint64_t used_high = 0, reserved_high = 0, release_threshold = 0;
    std::map<int, int> reuse_policy;
    std::map<int, sys::MemAccessFlags> access; ///< By device, for those but its own.
};

/// The device that a location names, which has to be a device.
Device& device_at(const sys::MemLocation& location);

} // namespace latecu::sim
