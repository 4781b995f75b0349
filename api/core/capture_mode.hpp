// Lets a thread make the calls that a stream capture would otherwise forbid.
#pragma once

#include "api/core/call.hpp"

namespace latecu::detail {

/// Puts the calling thread in the relaxed capture mode until the end of the scope.
///
/// While any thread captures a stream in the global mode, as the CUDA runtime and PyTorch do by default, the driver
/// refuses allocations, frees and waits on every other thread too, and invalidates that capture. Put this around the
/// calls that latecu makes for its own purposes, such as setting something up on first use. They must not involve the
/// captured streams, nor wait for the whole context: no mode allows that.
class [[nodiscard]] RelaxedCaptureMode {
public:
    RelaxedCaptureMode() noexcept : exchanged_(exchange()) {}
    RelaxedCaptureMode(const RelaxedCaptureMode&) = delete;
    RelaxedCaptureMode& operator=(const RelaxedCaptureMode&) = delete;

    ~RelaxedCaptureMode() {
        if (exchanged_)
            exchange();
    }

private:
    /// It fails only where the calls that follow fail too, and they report it.
    bool exchange() noexcept { return try_call<&Driver::ThreadExchangeStreamCaptureMode>(&mode_) == sys::success; }

    sys::StreamCaptureMode mode_ = sys::stream_capture_mode_relaxed;
    bool exchanged_;
};

} // namespace latecu::detail
