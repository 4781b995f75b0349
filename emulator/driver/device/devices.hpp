// Devices and their contexts.
#pragma once

#include "emulator/driver/core/objects.hpp"

namespace latecu::emulator {

class BlockMemoryPool;
class Heap;
struct Context;
struct Pool;
struct Stream;

struct Device {
    explicit Device(int index);

    int attribute(sys::DeviceAttribute which) const;
    /// An attribute that bounds a size.
    std::size_t limit(sys::DeviceAttribute which) const { return static_cast<std::size_t>(attribute(which)); }
    /// Refuses as unsupported unless the attribute is set.
    void require_feature(sys::DeviceAttribute which) const;
    /// Refuses as out of memory unless this much is free.
    void require_room(std::size_t bytes) const;
    /// 90 for compute capability 9.0.
    int architecture() const;
    sys::Uuid uuid() const;
    std::size_t free_memory() const { return total_memory > used_memory ? total_memory - used_memory : 0; }

    int ordinal;
    std::string name;
    std::string uuid_stem; ///< The first 15 bytes. The last is the ordinal.
    std::size_t total_memory = 0;
    std::size_t used_memory = 0;
    std::map<int, int> attributes;
    std::shared_ptr<Context> primary;
    int primary_retain_count = 0;
    std::shared_ptr<Pool> default_pool, current_pool;
    std::shared_ptr<Object> graph_reserve; ///< See memory/graph_memory.cpp.
};

/// Bytes that count as used on a device, until this is destroyed.
class MemoryCharge {
public:
    MemoryCharge() = default;
    MemoryCharge(const MemoryCharge&) = delete;
    MemoryCharge& operator=(const MemoryCharge&) = delete;
    ~MemoryCharge() { clear(); }

    /// Changes the amount, or refuses as out of memory.
    void set(Device& device, std::size_t bytes);
    void clear();
    std::size_t bytes() const { return bytes_; }

private:
    Device* device_ = nullptr;
    std::size_t bytes_ = 0;
};

int device_count();
/// Adds devices, or removes the last ones, which must have no context. At first there is one.
void set_device_count(int count);
void allow_peer_access(bool possible);
Device& device(int ordinal);
bool can_be_peers(const Device& a, const Device& b);

struct Context : Object {
    using Handle = sys::Context;

    std::size_t& limit(sys::Limit which);

    Device* device = nullptr;
    unsigned flags = 0;
    bool active = true;       ///< A primary context keeps its handle while it is released or reset.
    unsigned attachments = 0; ///< Calls of cuCtxAttach that cuCtxDetach has yet to undo.
    std::uint64_t resets = 0, launches = 0;
    std::map<int, std::size_t> limits;
    sys::FuncCache cache_config{};
    std::set<Id> peers; ///< The contexts whose memory this one may use.
    std::shared_ptr<Stream> legacy_stream;
    std::shared_ptr<Stream> barrier_stream; ///< Holds the waits of cuCtxWaitEvent. All new work follows it.
    std::shared_ptr<Heap> heap;             ///< Made when a kernel that calls `malloc` is first launched.
    std::shared_ptr<BlockMemoryPool> block_memory;
};

/// An object that belongs to a context, and is destroyed with it.
struct ContextObject : Object {
    bool is_usable() const { return (alive || free_is_queued) && has_storage; }
    /// For queued work that is about to use the object: faults if it has gone.
    void require_usable() const {
        require(is_usable(), sys::error_illegal_address, "what it uses was freed before it ran");
    }
    /// Called when its memory can really go: for a stream-ordered free, once the stream has reached the free.
    virtual void release_storage() {}

    std::shared_ptr<Context> context;
    bool free_is_queued = false; ///< Whether a stream has yet to reach its stream-ordered free.
    bool has_storage = true;     ///< A graph's memory has none until its allocation node runs, and after its free.
};

template <class T>
std::shared_ptr<T> create_in(const std::shared_ptr<Context>& context, Owner owner = Owner::program) {
    auto object = create<T>(context.get(), owner);
    object->context = context;
    return object;
}

/// Refuses one that is stale, released or reset.
std::shared_ptr<Context> get_context(sys::Context context);

} // namespace latecu::emulator
