// What a check learns of one task of a stream: what the task follows, what memory it uses, and who has waited for it.
#pragma once

#include "emulator/driver/device/devices.hpp"

namespace latecu::ptx {
struct Footprint;
} // namespace latecu::ptx

namespace latecu::emulator {

struct PreparedLaunch;
struct Work;

/// A stream-ordered allocation, and such a free, each count as a use of all the memory.
enum class MemoryUse : std::uint8_t { read, write, atomic_read, atomic_write, allocation, free };

/// The Personality makes one when a task is queued. Every function is called with the lock held.
class TaskRecord {
public:
    virtual ~TaskRecord() = default;

    /// The task starts, after those that it has waited for. One with `Work::resume` starts again each time.
    virtual void start(const std::vector<TaskRecord*>& predecessors) = 0;
    /// `owner` is the allocation or the array that holds the bytes.
    virtual void use(MemoryUse kind, const std::shared_ptr<ContextObject>& owner, const std::byte* data,
                     std::size_t size) = 0;
    virtual void ran_kernel(const PreparedLaunch& launch, ptx::Footprint&& footprint) = 0;
    virtual void end(const Work& work) = 0;
    /// A call has told the program that the task has ended.
    virtual void show_to_host() = 0;
    /// Whether the host has waited, in any way, for all that a task which has ended could order.
    virtual bool is_seen_by_host() const = 0;
};

/// The record of the task that this thread is running. Null if there is none, as is usual.
TaskRecord* running_task();

} // namespace latecu::emulator
