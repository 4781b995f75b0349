#include "api/core/capture_gate.hpp"

#include "api/core/call.hpp"

#include <atomic>
#include <thread>

namespace latecu::detail {
namespace {

// Each side counts itself in before it looks at the other's count, so at least one of them sees the other.
std::atomic<unsigned> holding{0};
std::atomic<unsigned> entering{0};

} // namespace

CapturesHeld::CapturesHeld() noexcept {
    for (++holding; entering != 0; ++holding) {
        --holding;
        while (entering != 0)
            std::this_thread::yield();
    }
}

CapturesHeld::~CapturesHeld() {
    --holding;
}

bool CapturesHeld::is_in_capture(sys::Stream stream) const noexcept {
    sys::StreamCaptureStatus status = sys::stream_capture_status_none;
    const sys::Result result = try_call<&Driver::StreamIsCapturing>(stream, &status);
    // The legacy stream gives this code while any blocking stream is captured.
    return result == sys::success ? status != sys::stream_capture_status_none
                                  : result == sys::error_stream_capture_implicit;
}

EnteringCapture::EnteringCapture() noexcept {
    ++entering;
    while (holding != 0)
        std::this_thread::yield();
}

EnteringCapture::~EnteringCapture() {
    --entering;
}

ContextClaim::ContextClaim(sys::Context context, For purpose) noexcept : context_(context), purpose_(purpose) {
    {
        List claims;
        granted_ = purpose == For::capture || !exists(context, For::capture, claims);
        if (granted_)
            claims.add(*this);
    }
    while (purpose == For::capture && exists(context, For::all_streams))
        std::this_thread::sleep_for(std::chrono::microseconds(50));
}

ContextClaim::~ContextClaim() {
    // A forked child may have inherited the list locked.
    if (!forked())
        List().remove(*this);
}

bool ContextClaim::exists(sys::Context context, For purpose, const List& claims) noexcept {
    const auto matches = [&](const ContextClaim& one) { return one.context_ == context && one.purpose_ == purpose; };
    return claims.find(matches) != nullptr;
}

} // namespace latecu::detail
