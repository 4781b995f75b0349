// Devices, their contexts, and each thread's stack of contexts.
#pragma once

#include "emulator/driver/core/core.hpp"

namespace latecu::sim {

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
    std::size_t free_memory() const { return total_memory > used_memory ? total_memory - used_memory : 0; }

    int ordinal;
    std::string name = "latecu simulated GPU";
    std::size_t total_memory;
    std::size_t used_memory = 0;
    std::map<int, int> attributes;
    std::shared_ptr<Context> primary;
    int primary_holds = 0;
    std::shared_ptr<Pool> default_pool, current_pool;
};

/// A share of a device's memory, given back on destruction.
class Charge {
public:
    Charge() = default;
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;
    ~Charge() { clear(); }

    /// Changes the share, or refuses as out of memory.
    void set(Device& device, std::size_t bytes);
    void clear();
    std::size_t bytes() const { return bytes_; }

private:
    Device* device_ = nullptr;
    std::size_t bytes_ = 0;
};

int device_count();
Device& device(int ordinal);
bool can_be_peers(const Device& a, const Device& b);

struct Context : Object {
    using Handle = sys::Context;

    Device* device = nullptr;
    unsigned flags = 0;
    bool active = true; ///< A primary context keeps its handle while it is released or reset.
    std::map<int, std::size_t> limits;
    sys::FuncCache cache_config{};
    std::set<Id> peers; ///< The contexts whose memory this one may use.
    std::shared_ptr<Stream> legacy_stream;
    std::map<Id, std::shared_ptr<Stream>> thread_streams;
};

/// An object that lives in a context and dies with it.
struct Resident : Object {
    /// For queued work that is about to use the object: faults if it has gone.
    void require_usable() const {
        require(alive || free_is_queued, sys::error_illegal_address, "what it uses was freed before it ran");
    }

    std::shared_ptr<Context> context;
    bool free_is_queued = false; ///< Whether it was destroyed in the order of a stream that has yet to get there.
};

template <class T>
std::shared_ptr<T> create_in(const std::shared_ptr<Context>& context, Owner owner = Owner::program) {
    auto object = create<T>(context.get(), owner);
    object->context = context;
    return object;
}

/// A number for the calling thread that no other thread has had.
Id this_thread_id();
/// The calling thread's context, which it must have.
std::shared_ptr<Context> current_context();
std::shared_ptr<Context> get_context(sys::Context context);

} // namespace latecu::sim
