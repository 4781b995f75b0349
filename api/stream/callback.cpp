#include "api/stream/callback.hpp"

#include "api/core/capture.hpp"

namespace latecu {

using namespace detail;

namespace {

/// Marks the thread, so that objects which die meanwhile are destroyed later and other calls are refused.
class InCallback {
public:
    InCallback() noexcept { this_thread.in_callback = true; }
    InCallback(const InCallback&) = delete;
    InCallback& operator=(const InCallback&) = delete;
    ~InCallback() { this_thread.in_callback = false; }
};

void run_and_report(Callback& callback, sys::Result status) noexcept {
    try {
        callback.run(status);
    } catch (const Error& error) {
        report(error);
    } catch (const std::exception& error) {
        report(Error(sys::error_unknown, "enqueue", text("A stream callback threw: {}", error.what())));
    } catch (...) {
        report(Error(sys::error_unknown, "enqueue", "A stream callback threw something that is no std::exception."));
    }
}

void run_once(sys::Stream /*stream*/, sys::Result status, void* pointer) noexcept {
    const InCallback marked;
    const std::unique_ptr<Callback> callback(static_cast<Callback*>(pointer));
    if (status == sys::success || callback->takes_status())
        run_and_report(*callback, status);
}

} // namespace

void HostFunction::run(void* self) noexcept {
    const InCallback marked;
    run_and_report(*static_cast<HostFunction*>(self)->callback_, sys::success);
}

void StreamBase::submit(Callback* callback) const {
    std::unique_ptr<Callback> owned(callback);
    const ContextGuard guard(*this);
    if (this_thread.capture != nullptr && !callback->takes_status() && is_capturing(*this)) {
        const auto function = make_resource<HostFunction>(std::move(owned));
        this_thread.capture->keep(function);
        call<&Driver::LaunchHostFunc>(native_, &HostFunction::run, function.get());
        return;
    }
    refuse_if_capturing(*this, "enqueue",
                        callback->takes_status() ? "a callback that takes the stream's status"
                                                 : "a callback unless latecu began the capture on this thread");
    // Unlike a host function, this kind of callback also runs after a fault, so the callable is always destroyed.
    call<&Driver::StreamAddCallback>(native_, &run_once, callback, 0U);
    static_cast<void>(owned.release());
}

} // namespace latecu
