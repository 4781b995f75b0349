// Vulkan's semaphores, which order a stream's work with a queue's. None of Vulkan's headers are needed.
#pragma once

#include <latecu/os_handle.hpp>
#include <latecu/stream.hpp>

#include <cstdint>

namespace latecu {

/// What a BinarySemaphore and a BinarySemaphoreRef can do. Signals and waits must alternate.
class BinarySemaphoreBase : public detail::ContextObject<sys::ExternalSemaphore> {
public:
    /// Signals it once the work that is on `stream` now is done.
    void signal(StreamRef stream) const;

    /// Holds the stream's later work back until a signal, which must have been submitted already, and uses that up.
    void wait(StreamRef stream) const;

protected:
    LATECU_DETAIL_BASE(BinarySemaphoreBase, "semaphore");
};

/// A binary semaphore that someone else keeps alive.
class BinarySemaphoreRef : public BinarySemaphoreBase {
public:
    LATECU_DETAIL_REF(BinarySemaphoreRef, BinarySemaphoreBase);

    static BinarySemaphoreRef from_native(ContextRef context, sys::ExternalSemaphore semaphore);
};

/// Needs Feature::external_semaphores. Destroying it blocks until the signals and waits given to streams are done.
class BinarySemaphore : public detail::Owner<BinarySemaphoreBase> {
public:
    BinarySemaphore() = default;

    /// Takes an opaque handle that was exported on the same GPU.
    BinarySemaphore(ContextRef context, OsHandle handle);
};

/// What a TimelineSemaphore and a TimelineSemaphoreRef can do.
class TimelineSemaphoreBase : public detail::ContextObject<sys::ExternalSemaphore> {
public:
    /// Raises the counter to `value` once the work that is on `stream` now is done.
    void signal(StreamRef stream, std::uint64_t value) const;

    /// Holds the stream's later work back until the counter is at least `value`. The signal may be submitted later.
    void wait(StreamRef stream, std::uint64_t value) const;

protected:
    LATECU_DETAIL_BASE(TimelineSemaphoreBase, "semaphore");
};

/// A timeline semaphore that someone else keeps alive.
class TimelineSemaphoreRef : public TimelineSemaphoreBase {
public:
    LATECU_DETAIL_REF(TimelineSemaphoreRef, TimelineSemaphoreBase);

    static TimelineSemaphoreRef from_native(ContextRef context, sys::ExternalSemaphore semaphore);
};

/// Needs Feature::timeline_semaphores. Destroying it blocks until the signals and waits given to streams are done.
class TimelineSemaphore : public detail::Owner<TimelineSemaphoreBase> {
public:
    TimelineSemaphore() = default;

    /// Takes an opaque handle that was exported on the same GPU.
    TimelineSemaphore(ContextRef context, OsHandle handle);
};

} // namespace latecu
