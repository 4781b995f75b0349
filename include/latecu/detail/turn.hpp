// Doing something once without a lock.
#pragma once

#include <atomic>
#include <cstdint>

namespace latecu::detail {

/// Lets threads take turns at work that calls the system's loader, so that as a rule only the first has to do it.
///
/// A lock would not do. The loader has a lock of its own, which it holds while a library's constructors run; if one of
/// them waited for a thread that is itself waiting for the loader, both would hang. So a turn lapses after a
/// second and the next thread goes ahead, which also serves a child that was forked during another thread's turn.
/// The work must therefore be safe to do twice at once, and its result be published in one step.
class Turns {
public:
    /// Waits for a turn, and ends it.
    class Turn {
    public:
        explicit Turn(Turns& turns) noexcept;
        ~Turn();
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;

    private:
        Turns& turns_;
        std::int64_t lapses_;
    };

private:
    std::atomic<std::int64_t> lapses_ = 0; ///< In milliseconds of a steady clock; 0 between turns.
};

} // namespace latecu::detail
