// Memory that has addresses. Device memory is host memory, so that its addresses are pointers.
#pragma once

#include "emulator/driver/core/personality.hpp"
#include "emulator/driver/memory/block_cache.hpp"
#include "emulator/driver/memory/storage.hpp"
#include "emulator/driver/stream/queue.hpp"

namespace latecu::emulator {

class GraphMemory;

/// The step in which pools, and the memory for graphs, grow.
constexpr std::size_t pool_growth = 2 << 20;

/// What the advice on a managed range has been, and where it was last sent.
struct Advice {
    bool read_mostly = false;
    int preferred = sys::device_invalid;
    int last_prefetch = sys::device_invalid;
    std::set<int> accessed_by;
};

/// It is alive until the program frees it. After a stream-ordered free, earlier work can still use its memory.
struct Allocation : ContextObject {
    enum Kind { plain, pooled, managed, pinned, registered, mapped, in_graph };

    void on_destroy() override;
    void release_storage() override;
    std::uint64_t public_handle() const override { return address; }
    std::size_t bytes() const override { return size; }
    /// Whether calls that ask about its address find it.
    bool is_live() const { return alive && is_allocated; }
    bool on_host() const { return kind == pinned || kind == registered; }
    bool host_can_address() const { return on_host() || kind == managed; }

    Kind kind = plain;
    sys::Deviceptr address = 0;
    std::size_t size = 0;
    std::shared_ptr<std::byte> storage;
    std::shared_ptr<WriteTracker> written; ///< Null if no record is kept.
    std::string variable;                  ///< Its name, if it is a module's.
    bool is_read_only = false;             ///< To kernels.
    Device* device = nullptr;
    MemoryCharge charge;
    unsigned flags = 0;
    bool sync_memops = false; ///< Whether blocking copies and fills of it return only when they are done.
    std::shared_ptr<Pool> pool;
    std::shared_ptr<PoolBlock> block;             ///< Pooled: its storage, if the pool reuses storage.
    std::map<std::size_t, Advice> advice;         ///< Managed: runs of pages, by their offsets.
    std::map<int, sys::MemAccessFlags> access;    ///< Mapped, or in a graph: by device.
    std::vector<std::weak_ptr<Allocation>> spans; ///< Mapped: ranges that also cover its neighbours. They die with it.
    std::weak_ptr<GraphMemory> graph_memory;
    bool is_allocated = true; ///< In a graph: only from a launch that allocates it to a call that frees it.
};

/// Tells a check, if one is following the task that this thread runs, that the task uses all of an allocation.
inline void record_use(MemoryUse kind, const std::shared_ptr<Allocation>& allocation) {
    if (TaskRecord* const task = running_task())
        task->use(kind, allocation, allocation->storage.get(), allocation->size);
}

/// Gives an allocation an address and a handle. It belongs to `parent`.
std::shared_ptr<Allocation> add_allocation(Allocation::Kind kind, const std::shared_ptr<Context>& context,
                                           Object* parent, Owner owner, std::shared_ptr<std::byte> storage,
                                           std::size_t size);
/// The same with fresh storage, for the program to free.
std::shared_ptr<Allocation> add_allocation(Allocation::Kind kind, const std::shared_ptr<Context>& context,
                                           Object* parent, std::size_t size);
/// Takes a freed allocation out of the address space.
void forget(const Allocation& allocation);
/// Allocates in the current context.
std::shared_ptr<Allocation> allocate(Allocation::Kind kind, std::size_t size);
/// The allocation that holds an address, which may have been freed lately; null for pageable memory.
std::shared_ptr<Allocation> find_allocation(sys::Deviceptr address);
/// The same for running work. A pool may have reused the address for later work, and this finds the earlier owner.
std::shared_ptr<Allocation> find_allocation_in_use(sys::Deviceptr address);
/// Like `find_allocation`, but refuses unless there is a live one.
std::shared_ptr<Allocation> get_allocation(sys::Deviceptr address);
/// The first allocation that overlaps a range; null if there is none.
std::shared_ptr<Allocation> find_overlap(sys::Deviceptr address, std::size_t size);
/// The allocation that holds an address, or else the one that it lies just outside; null if none is near.
std::shared_ptr<Allocation> nearest_allocation(sys::Deviceptr address);
/// How a kernel in `context` may use an allocation.
sys::MemAccessFlags access_to(const Allocation& allocation, const Context& context);

/// Whether a blocking copy or fill that involves this allocation, or an array if it is null, returns only when it is
/// done. It does if the host could see the result, or if SYNC_MEMOPS is set.
inline bool blocks_caller(const Context& context, const Allocation* allocation) {
    return (context.flags & sys::ctx_sync_memops) ||
           (allocation && (allocation->host_can_address() || allocation->sync_memops));
}

/// What kind of memory it is, for a message: "a managed allocation".
std::string describe_allocation(const Allocation& allocation);
/// The same for any address, with where in its allocation it is.
std::string describe_address(sys::Deviceptr address);

struct AddressRange {
    sys::Deviceptr start;
    std::size_t size;
};
/// The range from cuMemAddressReserve that holds an address, if there is one.
std::optional<AddressRange> reserved_range(sys::Deviceptr address);

/// Bytes that were found to lie within an allocation, or else in pageable memory.
struct Range {
    /// The bytes, for queued work; it faults if they have been freed since.
    std::byte* use() const;
    WriteTracker* written() const { return allocation ? allocation->written.get() : nullptr; }
    /// Tells a check, if one is following this thread's task, that the task uses these of its bytes.
    void record_use(MemoryUse kind, std::size_t offset, std::size_t size) const;
    bool on_host() const { return !allocation || allocation->on_host(); }

    std::byte* data = nullptr;
    std::shared_ptr<Allocation> allocation; ///< Null if it is pageable.
};

/// For a node of a graph, which uses whatever is mapped at its addresses when it runs. It faults if nothing is.
Range remapped_range(sys::Deviceptr address, std::size_t size);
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
    void on_destroy() override;
    /// Gives back to the device what is unused, down to `keep` bytes.
    void trim(std::uint64_t keep);
    /// Storage for an allocation on a stream.
    std::shared_ptr<PoolBlock> find_block(std::size_t size, const Stream& stream);

    Device* device = nullptr;
    MemoryCharge reserved;
    std::size_t used = 0, max_size = 0;
    std::size_t being_freed = 0;             ///< Bytes whose frees are still queued, and so cannot be trimmed.
    std::deque<Mark> queued_frees;           ///< Oldest first, if the pool does not reuse storage.
    std::size_t most_being_freed = 64 << 20; ///< Beyond this, such a pool lets frees run before it allocates.
    std::uint64_t used_high = 0, reserved_high = 0, release_threshold = 0;
    std::map<int, int> reuse_policy;
    std::map<int, sys::MemAccessFlags> access; ///< By device, for those but its own.
    BlockCache cache;
};

/// The device that a location names, which has to be a device.
Device& device_at(const sys::MemLocation& location);

} // namespace latecu::emulator
