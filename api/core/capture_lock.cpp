// The capture locks. std::shared_mutex would not do for the first two: glibc's lets readers starve a writer.
#include "api/core/capture_lock.hpp"

#include "api/core/call.hpp"

#include <atomic>
#include <condition_variable>

namespace latecu::detail {
namespace {

// Each side announces itself before it looks for the other, so at least one of them sees the other.
std::atomic<unsigned> readers{0};
std::atomic<bool> has_writer{false};

/// Held by the writer. Readers that find one sleep on it.
std::mutex& writer_mutex() noexcept {
    static Immortal<std::mutex> mutex;
    return *mutex;
}

/// Where a thread that is beginning a capture sleeps until the locks in its way are released.
class Released {
public:
    static Released& get() noexcept {
        static Immortal<Released> released;
        return *released;
    }

    template <class Predicate>
    void wait(Predicate is_free) noexcept {
        std::unique_lock lock(mutex_);
        condition_.wait(lock, is_free);
    }

    void notify() noexcept {
        const std::scoped_lock lock(mutex_);
        condition_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable condition_;
};

void release_reader() noexcept {
    if (--readers == 0 && has_writer) [[unlikely]]
        Released::get().notify();
}

} // namespace

SharedCaptureLock::SharedCaptureLock() noexcept {
    ++readers;
    if (has_writer) [[unlikely]] {
        release_reader();
        const std::scoped_lock no_writer(writer_mutex());
        ++readers;
    }
}

SharedCaptureLock::~SharedCaptureLock() {
    release_reader();
}

bool SharedCaptureLock::is_in_capture(sys::Stream stream) const noexcept {
    sys::StreamCaptureStatus status = sys::stream_capture_status_none;
    const sys::Result result = try_call<&Driver::StreamIsCapturing>(stream, &status);
    // The legacy stream gives this code while any blocking stream is captured.
    return result == sys::success ? status != sys::stream_capture_status_none
                                  : result == sys::error_stream_capture_implicit;
}

ExclusiveCaptureLock::ExclusiveCaptureLock() noexcept : writer_(writer_mutex()) {
    has_writer = true;
    Released::get().wait([] { return readers == 0; });
}

ExclusiveCaptureLock::~ExclusiveCaptureLock() {
    has_writer = false;
}

ContextCaptureLock::ContextCaptureLock(sys::Context context, For purpose) noexcept
    : context_(context), purpose_(purpose) {
    {
        List locks;
        is_held_ = purpose == For::capture || !is_held_for(For::capture, locks);
        if (is_held_)
            locks.add(*this);
    }
    if (purpose == For::capture)
        Released::get().wait([&] { return !is_held_for(For::all_streams); });
}

ContextCaptureLock::~ContextCaptureLock() {
    // A forked child may have inherited the list locked.
    if (!is_held_ || forked())
        return;
    List().remove(*this);
    if (purpose_ == For::all_streams)
        Released::get().notify();
}

bool ContextCaptureLock::is_held_for(For purpose, const List& locks) const noexcept {
    const auto matches = [&](const ContextCaptureLock& lock) {
        return lock.context_ == context_ && lock.purpose_ == purpose;
    };
    return locks.find(matches) != nullptr;
}

} // namespace latecu::detail
