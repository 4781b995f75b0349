// A context with one of everything in it, for questions to use.
#pragma once

#include <latecu/driver.hpp>

#include <chrono>
#include <cstring>
#include <deque>
#include <stdexcept>
#include <string>
#include <vector>

namespace differential {

namespace sys = latecu::sys;

inline const latecu::Driver& cu() {
    return latecu::driver();
}

/// For a call that only sets the scene, and so has to succeed.
#define MUST(...) differential::must(cu().__VA_ARGS__, #__VA_ARGS__)
void must(sys::Result result, const char* call);

/// Makes a call whose first parameter is its output, and returns that.
template <class T, class... Parameters>
T make(sys::Result (*function)(T*, Parameters...), std::type_identity_t<Parameters>... arguments) {
    T made{};
    must(function(&made, arguments...), "making an object");
    return made;
}

/// An output of any type that nobody reads.
struct Unread {
    template <class T>
    operator T*() const {
        alignas(16) thread_local char bytes[1024];
        return static_cast<T*>(std::memset(bytes, 0, sizeof bytes));
    }
};
inline constexpr Unread unread;

template <class T = void>
T* pointer(sys::Deviceptr address) {
    return reinterpret_cast<T*>(static_cast<std::uintptr_t>(address));
}

inline sys::Deviceptr address(const void* place) {
    return reinterpret_cast<std::uintptr_t>(place);
}

enum class Kind { pageable, pinned, registered, managed, device, pooled, mapped };
inline constexpr Kind host_kinds[] = {Kind::pageable, Kind::pinned, Kind::registered, Kind::managed};
inline constexpr Kind all_kinds[] = {Kind::pageable, Kind::pinned, Kind::registered, Kind::managed,
                                     Kind::device,   Kind::pooled, Kind::mapped};
std::string name_of(Kind kind);

inline constexpr std::size_t granule = 2 << 20; ///< Of virtual memory.
inline constexpr sys::MemLocation device_0{.type = sys::mem_location_type_device};
inline constexpr sys::MemAllocationProp physical_properties{.type = sys::mem_allocation_type_pinned,
                                                            .location = device_0};
inline constexpr sys::MemPoolProps pool_properties{.allocType = sys::mem_allocation_type_pinned, .location = device_0};
inline constexpr sys::MemAccessDesc read_write{device_0, sys::mem_access_flags_prot_readwrite};

/// The kernels `nothing()` and `report(words, integer, real)`, and the variables `word`, `constant` and `shared_word`,
/// which is managed. `report` stores its two numbers, the sizes of its block and grid, and its dynamic shared bytes.
extern const char* const kernels_ptx;

/// Whatever questions leave in the context goes when the rig does.
class Rig {
public:
    Rig();
    Rig(const Rig&) = delete;
    Rig& operator=(const Rig&) = delete;
    ~Rig();

    sys::Deviceptr allocate(Kind kind, std::size_t bytes = 4096);
    /// Gives back the memory that `allocate` has mapped, which belongs to no context.
    void unmap_all();
    static sys::Deviceptr reserve(std::size_t bytes = granule);
    static sys::MemGenericAllocationHandle new_physical(std::size_t bytes = granule);
    /// Puts fresh memory behind reserved addresses, for the device to read and write.
    static void map(sys::Deviceptr start, std::size_t bytes = granule);
    static sys::Stream new_stream(unsigned flags = sys::stream_non_blocking);
    static sys::Event new_event();
    /// Of bytes.
    static sys::Array new_array(std::size_t width, std::size_t height = 0, std::size_t depth = 0);
    static sys::Module new_module(const char* ptx = kernels_ptx);
    static sys::Library new_library();
    /// With one kernel node.
    sys::Graph new_graph() const;
    sys::GraphExec new_graph_exec() const;

    /// Launches the kernel `nothing`.
    sys::Result launch(sys::Stream where) const;
    /// Waits for the context first.
    static unsigned read_word(sys::Deviceptr where);

    sys::Context context;
    sys::Stream stream;
    sys::Module module;
    sys::Function nothing;
    sys::Deviceptr words; ///< 4 KiB of device memory.
    /// How long a call has to return before it is taken to be waiting for its stream.
    std::chrono::milliseconds patience{};

private:
    std::deque<std::vector<char>> host_memory_;
    std::vector<sys::Deviceptr> mappings_;
};

} // namespace differential
