// The happens-before order of the tasks of all streams, as vector clocks.
//
// A clock has an entry for each chain, not for each stream. A chain is a run of tasks that use memory, each of which
// follows the one before, so clocks are only as wide as the work is concurrent. The host is not in the clocks. A chain
// notes when the host first waited for each part of it, and whatever was queued later follows that part. All the
// program's threads count as one host, since they may order each other in ways that the driver cannot see.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace latecu::emulator {

/// Counts the host's waits.
using HostTime = std::uint64_t;

class TaskOrder {
public:
    /// It follows all that the host had waited for by then.
    explicit TaskOrder(HostTime queued_at) : host_time_(queued_at) {}

    /// Those have ended, or else it follows only what they follow.
    void follow(std::span<const TaskOrder* const> predecessors);
    void follow_host(HostTime now);
    /// Gives it a place in a chain. Only a task that has one can be asked about.
    void take_place();
    bool follows(const TaskOrder& other) const;

    /// Whatever is queued from now on follows it.
    void show_to_host(HostTime now) const;
    bool is_seen_by_host(HostTime now) const;
    /// Every task follows it, whenever that was queued. This is for a task whose true place cannot be known.
    void put_first() const;

private:
    struct Chain;
    struct Clock;
    struct Entries;

    struct Place {
        bool is_last() const;
        bool is_seen_by(HostTime time) const;

        std::shared_ptr<Chain> chain;
        std::uint64_t index = 0; ///< From 1.
    };

    std::shared_ptr<Clock> clock_; ///< Null if it is empty. Tasks share it until one of them takes a place.
    HostTime host_time_;
};

} // namespace latecu::emulator
