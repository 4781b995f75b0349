// When resources end. One ends as its last count goes, unless it cannot: in a callback, during a capture, under a lock,
// or with work still queued. It is then postponed, and one rule decides the rest:
//
//     A call ends only those postponed resources whose end is no dearer than the call itself.
//
// So making an event ends events and streams, but never frees memory, which makes the driver wait for the whole GPU.
// Even a call that blocks leaves that until the context is idle, since the work that it would wait for may in turn be
// waiting for the caller.
#pragma once

#include "support/host/host.hpp"

#include <atomic>
#include <cstddef>
#include <optional>

namespace latecu::detail {

/// What an end costs, and so what a call can afford. In ascending order.
enum class Cost {
    quick,    ///< Returns at once.
    slow,     ///< May poll the GPU, join a thread or run the user's destructor, but waits for no stream.
    blocking, ///< May wait for all of a context's work.

    // For calls only:
    pressing, ///< Needs the memory back, even from a busy context.
    last,     ///< This copy of latecu is being unloaded, so unfinished work is awaited too.
};

/// Once postponed resources hold this much memory, every blocking call is pressing. Otherwise a GPU that is never
/// idle would let them pile up without end.
constexpr std::size_t most_postponed_bytes = std::size_t{256} << 20;

/// Ends the postponed resources that a call of this cost can afford. Cheap when there are none.
void end_postponed(Cost affordable) noexcept;

/// While one lives, what dies on this thread is treated as postponed already: it ends only if that is affordable.
class Sweep {
public:
    explicit Sweep(Cost affordable) noexcept;
    Sweep(const Sweep&) = delete;
    Sweep& operator=(const Sweep&) = delete;
    ~Sweep();

    Cost affordable() const noexcept { return affordable_; }

private:
    const Sweep* enclosing_;
    Cost affordable_;
};

/// Has `hook` called before this copy of latecu leaves the process: once, however often it is asked for. At exit it
/// must wait for no work, which may never finish, and whose callbacks would find the program's statics destroyed.
template <void (*hook)()>
void at_unload() noexcept {
    // A static's own guard would be a lock, and registering can need the dynamic linker's.
    static constinit std::atomic<bool> asked{false};
    static constinit std::optional<host::AtUnload> registration;
    if (!asked.exchange(true))
        registration.emplace(hook);
}

/// Makes sure that nothing postponed outlives the plugin that holds this copy of latecu.
void end_postponed_at_unload() noexcept;

} // namespace latecu::detail
