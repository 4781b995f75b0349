#include "api/stream/callback.hpp"

#include "api/context/context_wait.hpp"
#include "api/core/capture.hpp"
#include "support/listed.hpp"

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

/// A callback that the driver has yet to call. It is listed, since the code that it runs must stay loaded until then.
class Enqueued : public Listed<Enqueued> {
public:
    Enqueued(sys::Context context, std::unique_ptr<Callback> callback) noexcept
        : context_(context), callback_(std::move(callback)) {
        at_unload<wait_for_all>();
        List().add(*this);
    }
    Enqueued(const Enqueued&) = delete;
    Enqueued& operator=(const Enqueued&) = delete;

    ~Enqueued() {
        callback_.reset();
        List().remove(*this);
    }

    static void run(sys::Stream /*stream*/, sys::Result status, void* pointer) noexcept {
        const InCallback marked;
        const std::unique_ptr<Enqueued> self(static_cast<Enqueued*>(pointer));
        if (status == sys::success || self->callback_->takes_status())
            run_and_report(*self->callback_, status);
    }

private:
    static sys::Context any_context() noexcept {
        const List all;
        const Enqueued* const first = all.find([](const Enqueued&) { return true; });
        return first != nullptr ? first->context_ : nullptr;
    }

    static void wait_for_all() {
        if (!host::is_being_unloaded() || forked() || this_thread.in_callback || this_thread.capture != nullptr)
            return;
        while (const sys::Context context = any_context()) {
            const ContextSwitch current(context);
            if (current.result() != sys::success)
                break;
            if (const Waited waited = wait_for_context(context); waited.was_forbidden_by_capture())
                std::this_thread::yield();
            else if (waited.result != sys::success)
                break;
        }
        end_postponed(Cost::last);
    }

    sys::Context context_;
    std::unique_ptr<Callback> callback_;
};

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
    auto enqueued = std::make_unique<Enqueued>(anchor_.context, std::move(owned));
    call<&Driver::StreamAddCallback>(native_, &Enqueued::run, enqueued.get(), 0U);
    static_cast<void>(enqueued.release());
}

} // namespace latecu
