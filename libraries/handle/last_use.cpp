#include "libraries/handle/last_use.hpp"

#include "api/core/call.hpp"
#include "api/core/capture_lock.hpp"
#include "api/core/capture_mode.hpp"

namespace latecu::detail {

std::optional<std::uint64_t> capture_id(StreamRef stream) {
    sys::StreamCaptureStatus status = sys::stream_capture_status_none;
    std::uint64_t id = 0;
    const sys::Result result = try_call<&Driver::StreamGetCaptureInfo>(stream.native(), &status, &id);
    if (result == sys::error_stream_capture_implicit)
        return 0;
    if (result != sys::success)
        fail(result, name_of<&Driver::StreamGetCaptureInfo>());
    if (status == sys::stream_capture_status_none)
        return std::nullopt;
    return status == sys::stream_capture_status_active ? id : 0;
}

LastUse::LastUse(ContextRef context) : queued_(context, {.timing = false}), captured_(context, {.timing = false}) {}

void LastUse::record(StreamRef stream) {
    const SharedCaptureLock no_new_captures;
    const std::optional<std::uint64_t> capture = capture_id(stream);
    if (!capture) {
        queued_.record(stream);
    } else if (*capture != 0) {
        captured_.record(stream);
        captured_in_ = *capture;
    }
}

void LastUse::precede(StreamRef stream) const {
    const std::optional<std::uint64_t> capture = capture_id(stream);
    if (!capture)
        return stream.wait(queued_);
    if (*capture != 0 && *capture == captured_in_)
        return stream.wait(captured_);
    const RelaxedCaptureMode relaxed;
    call<&Driver::EventSynchronize>(queued_.native());
}

} // namespace latecu::detail
