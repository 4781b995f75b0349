// Waiting for a whole context, for memory that any stream may be using. The driver refuses that wait while one of the
// context's streams is being captured, on whichever thread, and spoils the capture too.
#pragma once

#include "support/listed.hpp"

#include <latecu/sys/types.hpp>

namespace latecu::detail {

/// Says, while it lives, that a stream of the context is being captured.
class CaptureNotice : public Listed<CaptureNotice> {
public:
    explicit CaptureNotice(sys::Context context) noexcept;
    CaptureNotice(const CaptureNotice&) = delete;
    CaptureNotice& operator=(const CaptureNotice&) = delete;
    ~CaptureNotice();

    static bool exists_for(sys::Context context) noexcept;

private:
    sys::Context context_;
};

/// For Resource::can_destroy_now(): waits for the context, which must be current, or returns false if a capture forbids
/// it. Other failures are reported, since trying later would not cure them.
bool try_wait_for_context(sys::Context context) noexcept;

} // namespace latecu::detail
