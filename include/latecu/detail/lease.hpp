// A lock that expires, for work that calls the system's loader or a user's code.
#pragma once

#include <atomic>
#include <cstdint>

namespace latecu::detail {

/// Keeps other threads waiting for up to a second, so that as a rule only the first has to do a piece of work.
///
/// A mutex would deadlock. The system's loader holds its own lock while a library's constructors run, and one of them
/// may wait here for a thread that is itself waiting for the loader. Expiry also frees a child that was forked while
/// another thread held the lease. The work must therefore be safe to do twice at once: see publish.hpp.
class Lease {
public:
    /// Waits until the lease is free or has expired.
    class Guard {
    public:
        explicit Guard(Lease& lease) noexcept;
        ~Guard();
        Guard(const Guard&) = delete;
        Guard& operator=(const Guard&) = delete;

    private:
        Lease& lease_;
        std::int64_t expiry_;
    };

private:
    std::atomic<std::int64_t> expiry_ = 0; ///< In milliseconds of a steady clock; 0 while it is free.
};

} // namespace latecu::detail
