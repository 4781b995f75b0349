#include "api/context_wait.hpp"

#include "api/call.hpp"
#include "api/immortal.hpp"

#include <mutex>

namespace latecu::detail {
namespace {

std::mutex& notices_mutex() noexcept {
    static Immortal<std::mutex> mutex;
    return *mutex;
}

CaptureNotice* notices = nullptr;

} // namespace

CaptureNotice::CaptureNotice(sys::Context context) noexcept : context_(context) {
    const std::scoped_lock lock(notices_mutex());
    next_ = std::exchange(notices, this);
}

CaptureNotice::~CaptureNotice() {
    const std::scoped_lock lock(notices_mutex());
    CaptureNotice** link = &notices;
    while (*link != this)
        link = &(*link)->next_;
    *link = next_;
}

bool CaptureNotice::exists_for(sys::Context context) noexcept {
    const std::scoped_lock lock(notices_mutex());
    const CaptureNotice* notice = notices;
    while (notice != nullptr && notice->context_ != context)
        notice = notice->next_;
    return notice != nullptr;
}

bool try_wait_for_context(sys::Context context) noexcept {
    if (CaptureNotice::exists_for(context))
        return false;
    const sys::Result result = try_call<&Driver::CtxSynchronize>();
    // The capture is someone else's, or began just now. It is spoilt, but the memory is still in use.
    if (result == sys::error_stream_capture_unsupported)
        return false;
    if (result != sys::success)
        report(result, name_of<&Driver::CtxSynchronize>());
    return true;
}

} // namespace latecu::detail
