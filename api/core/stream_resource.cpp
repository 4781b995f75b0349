// The list of latecu's streams, and the questions that are put to all of them.
#include "api/core/stream_resource.hpp"

#include "api/core/capture_lock.hpp"
#include "support/immortal.hpp"

#include <algorithm>
#include <mutex>

namespace latecu::detail {
namespace {

struct AllStreams {
    std::mutex mutex;
    std::list<StreamResource*> list;
    std::size_t idle_checks_to_skip = 0;
};

AllStreams& all_streams() noexcept {
    static Immortal<AllStreams> streams;
    return *streams;
}

/// The next search starts with the stream that this one finds, so streams that finish one by one are each asked once.
/// The caller holds the mutex.
template <class Predicate>
bool any_stream(sys::Context context, Predicate wanted) noexcept {
    auto& list = all_streams().list;
    const auto found = std::find_if(list.begin(), list.end(), [&](const StreamResource* stream) {
        return (context == nullptr || stream->context() == context) && !stream->is_stale() && wanted(*stream);
    });
    if (found == list.end())
        return false;
    list.splice(list.end(), list, list.begin(), found);
    return true;
}

/// A failure counts as idle: it will not pass, and nothing runs in a context that is lost.
bool is_busy(sys::Context context, sys::Stream stream) noexcept {
    const ContextSwitch current(context);
    const SharedCaptureLock lock;
    return current.result() == sys::success &&
           (lock.is_in_capture(stream) || try_call<&Driver::StreamQuery>(stream) == sys::error_not_ready);
}

} // namespace

StreamResource::~StreamResource() {
    unlist();
}

void StreamResource::open(sys::Stream stream) noexcept {
    handle = stream;
    const std::scoped_lock lock(all_streams().mutex);
    all_streams().list.splice(all_streams().list.begin(), node_);
}

void StreamResource::disown() noexcept {
    unlist();
    Owned::disown();
}

void StreamResource::destroy() noexcept {
    unlist();
    Owned::destroy();
}

void StreamResource::unlist() noexcept {
    // A forked child may have inherited the list locked.
    if (!node_.empty() || forked())
        return;
    const std::scoped_lock lock(all_streams().mutex);
    node_.splice(node_.end(), all_streams().list, position_);
}

bool is_idle(sys::Context context) noexcept {
    AllStreams& streams = all_streams();
    const std::scoped_lock lock(streams.mutex);
    // Finding a context idle takes a query of every stream. To keep a program that waits for thousands of streams in
    // turn from being quadratic, each call gets this many on average.
    constexpr std::size_t queries_per_call = 64;
    streams.idle_checks_to_skip = std::min(streams.idle_checks_to_skip, streams.list.size() / (queries_per_call + 1));
    if (streams.idle_checks_to_skip != 0) {
        --streams.idle_checks_to_skip;
        return false;
    }
    const RelaxedCaptureMode relaxed;
    if (context != nullptr && is_busy(context, sys::stream_legacy()))
        return false;
    if (any_stream(context, [](const StreamResource& stream) { return is_busy(stream.context(), stream.handle); }))
        return false;
    streams.idle_checks_to_skip = streams.list.size() / (queries_per_call + 1);
    return true;
}

bool has_captured_stream(sys::Context current) noexcept {
    const auto is_captured = [](sys::Stream stream) { return SharedCaptureLock().is_in_capture(stream); };
    const std::scoped_lock lock(all_streams().mutex);
    return is_captured(sys::stream_legacy()) ||
           any_stream(current, [&](const StreamResource& stream) { return is_captured(stream.handle); });
}

} // namespace latecu::detail
