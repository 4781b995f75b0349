#include "api/context/context_wait.hpp"

#include "api/core/call.hpp"

namespace latecu::detail {

CaptureNotice::CaptureNotice(sys::Context context) noexcept : context_(context) {
    List().add(*this);
}

CaptureNotice::~CaptureNotice() {
    List().remove(*this);
}

bool CaptureNotice::exists_for(sys::Context context) noexcept {
    return List().find([&](const CaptureNotice& notice) { return notice.context_ == context; }) != nullptr;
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
