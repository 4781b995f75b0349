// Runs the user's callables on the driver's thread, for Stream::enqueue() and for graphs.
#include "api/stream/callback.hpp"

#include "api/core/capture.hpp"
#include "api/core/stream_resource.hpp"
#include "support/host/host.hpp"

namespace latecu {

using namespace detail;

namespace {

/// Marks the thread, so that objects which die meanwhile are destroyed later and other calls are refused.
class CallbackScope {
public:
    CallbackScope() noexcept { this_thread.in_callback = true; }
    CallbackScope(const CallbackScope&) = delete;
    CallbackScope& operator=(const CallbackScope&) = delete;
    ~CallbackScope() { this_thread.in_callback = false; }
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

void run_and_destroy(std::unique_ptr<Callback> callback, sys::Result status) noexcept {
    if (status == sys::success || callback->takes_status())
        run_and_report(*callback, status);
}

/// A callback that the driver has yet to call.
class QueuedCallback {
public:
    explicit QueuedCallback(std::unique_ptr<Callback> callback) noexcept : callback_(std::move(callback)) {}

    static void run(sys::Stream /*stream*/, sys::Result status, void* pointer) noexcept {
        const CallbackScope marked;
        const std::unique_ptr<QueuedCallback> self(static_cast<QueuedCallback*>(pointer));
        run_and_destroy(std::move(self->callback_), status);
    }

private:
    PluginPin pin_;
    std::unique_ptr<Callback> callback_;
};

} // namespace

void HostFunction::run(void* self) noexcept {
    const CallbackScope marked;
    run_and_report(*static_cast<HostFunction*>(self)->callback_, sys::success);
}

void StreamBase::submit(Callback* callback) const {
    std::unique_ptr<Callback> owned(callback);
    const ContextGuard guard(*this);
    if (this_thread.capture != nullptr && !callback->takes_status() && is_capturing(*this)) {
        const auto function = make_resource<HostFunction>(std::move(owned));
        this_thread.capture->keep_alive(function);
        call<&Driver::LaunchHostFunc>(native_, &HostFunction::run, function.get());
        return;
    }
    refuse_if_capturing(*this, "enqueue",
                        callback->takes_status() ? "a callback that takes the stream's status"
                                                 : "a callback unless latecu began the capture on this thread");
    // It is too late to pin a plugin from its static destructors, and this thread holds the linker's lock.
    if (host::is_being_unloaded()) {
        const sys::Result status = try_call<&Driver::StreamSynchronize>(native_);
        const CallbackScope marked;
        return run_and_destroy(std::move(owned), status);
    }
    auto* const ours = dynamic_cast<StreamResource*>(Access::anchor(*this).resource);
    StreamPin::prepare(ours != nullptr ? &ours->plugin_pin : nullptr);
    // Unlike a host function, this kind of callback also runs after a fault, so the callable is always destroyed.
    auto enqueued = std::make_unique<QueuedCallback>(std::move(owned));
    call<&Driver::StreamAddCallback>(native_, &QueuedCallback::run, enqueued.get(), 0U);
    static_cast<void>(enqueued.release());
}

} // namespace latecu
