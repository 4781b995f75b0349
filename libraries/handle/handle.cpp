// What is behind every library's Handle: making it, calling through it, moving it to a stream and destroying it.
#include <latecu/detail/library_handle.hpp>

#include "api/core/capture_mode.hpp"
#include "api/core/stream_resource.hpp"
#include "libraries/handle/api.hpp"
#include "libraries/handle/last_use.hpp"

namespace latecu::detail {
namespace {

template <class Function>
Function* function_of(const HandleApi& api, const char* name) {
    return library_function<Function>(api, api.library(), name);
}

/// Whether a stream is sure to exist still. One that the program lent, or took back with release(), may be destroyed,
/// and the driver would crash on it.
bool surely_exists(StreamRef stream) {
    const auto* const ours = dynamic_cast<const StreamResource*>(Access::anchor(stream).resource);
    return stream.native() == sys::stream_legacy() || stream.native() == sys::stream_per_thread() ||
           (ours != nullptr && ours->handle == stream.native());
}

/// Owns one handle, and keeps its stream alive.
///
/// All libraries are called through the same signatures: the handle is a uintptr_t although cuFFT's is an int, and
/// every create function is given a type although only cuRAND's takes one. That is sound wherever CUDA runs, since
/// those processors are little-endian and pass either kind of handle in one register.
class HandleResource final : public Resource {
public:
    HandleResource(ContextRef context, const HandleApi& api)
        : Resource(Access::anchor(context)), api_(api), destroy_(function_of<int(std::uintptr_t)>(api, api.destroy)),
          last_use_(context) {}

    std::uintptr_t create(int type) {
        std::uintptr_t created = 0;
        check_status(api_, function_of<int(std::uintptr_t*, int)>(api_, api_.create)(&created, type), api_.create);
        handle_ = created;
        return created;
    }

    /// Points the library at a stream, with no ordering.
    void bind(StreamRef next) {
        const RelaxedCaptureMode relaxed;
        const bool changes = !is_bound_to(next);
        if (changes)
            call_library(api_.set_stream, next.native());
        kept_stream_ = Retained<>::retain(Access::anchor(next).resource);
        stream_ = next;
        if (changes && workspace_)
            call_library(api_.set_workspace, workspace_->address, workspace_->bytes);
    }

    void move_to(StreamRef next) {
        if (next.native() != stream_.native()) {
            // The last call may have been on another thread's default stream, which recording here would forget.
            if (stream_.native() == sys::stream_per_thread())
                last_use_.precede(next);
            // Work that did not go through call(), such as a graph's, is known only to the stream.
            if (surely_exists(stream_))
                last_use_.record(stream_);
            last_use_.precede(next);
        } else if (!capture_id(next)) {
            // The same value may mean another thread's default stream, or a new stream at a destroyed one's address.
            last_use_.precede(next);
        }
        bind(next);
    }

    void call(const char* name, int (*invoke)(void*), void* callable) {
        // Libraries allocate when they first need to, which would spoil a global capture of some other stream.
        std::optional<RelaxedCaptureMode> relaxed;
        if (!capture_id(stream_))
            relaxed.emplace();
        check_status(api_, invoke(callable), name);
        last_use_.record(stream_);
    }

    void note_workspace(std::string_view function, const void* address, std::size_t bytes) noexcept {
        // Programs know the function without the "_v2" of its export.
        const std::string_view setter = api_.set_workspace != nullptr ? api_.set_workspace : "";
        if (!setter.empty() && (function == setter || function == setter.substr(0, setter.find('_'))))
            workspace_ = {address, bytes};
    }

    StreamRef stream() const noexcept { return stream_; }
    void disown() noexcept override { handle_.reset(); }
    Cost cost() const noexcept override { return Cost::blocking; }

private:
    struct Workspace {
        const void* address;
        std::size_t bytes;
    };

    template <class... Args>
    void call_library(const char* function, Args... arguments) const {
        check_status(api_, function_of<int(std::uintptr_t, Args...)>(api_, function)(*handle_, arguments...), function);
    }

    /// Asks the library, since the program may have set a stream itself. False if the library has no way to tell.
    bool is_bound_to(StreamRef stream) const {
        sys::Stream bound = nullptr;
        if (stream_ && api_.get_stream != nullptr)
            call_library(api_.get_stream, &bound);
        return bound == stream.native();
    }

    void destroy() noexcept override {
        const int status = handle_ ? destroy_(*handle_) : 0;
        if (status == 0)
            return;
        // If the context itself is lost, that is the failure, and report() knows whether it was reported before.
        const sys::Result state =
            try_call<&Driver::StreamQuery>(surely_exists(stream_) ? stream_.native() : sys::stream_legacy());
        if (state != sys::success && state != sys::error_not_ready)
            return report(state, api_.destroy);
        try {
            report(make_error(api_, status, api_.destroy));
        } catch (const std::bad_alloc&) { // No room for the message.
        }
    }

    const HandleApi& api_;
    int (*destroy_)(std::uintptr_t);
    std::optional<std::uintptr_t> handle_; ///< Zero may be one of cuFFT's.
    StreamRef stream_;
    Retained<> kept_stream_;
    LastUse last_use_;
    std::optional<Workspace> workspace_;
};

} // namespace

CreatedHandle create_handle(const HandleApi& api, StreamRef stream, int type) {
    const ContextGuard guard(stream);
    const RelaxedCaptureMode relaxed; // Making a handle allocates, which would spoil a global capture.
    if (!api.library())
        refuse_missing_function(api, api.create);
    auto resource = make_resource<HandleResource>(stream.context(), api);
    const std::uintptr_t native = resource->create(type);
    resource->bind(stream);
    return {native, std::move(resource).into_anchor()};
}

StreamRef stream_of_handle(const Anchor& handle) noexcept {
    return static_cast<const HandleResource*>(handle.resource)->stream();
}

void set_handle_stream(const Anchor& handle, StreamRef stream) {
    require_usable(stream);
    if (Access::anchor(stream).context != handle.context)
        refuse("set_stream", "the handle and the stream belong to different contexts", sys::error_invalid_handle);
    const ContextGuard guard(stream);
    static_cast<HandleResource*>(handle.resource)->move_to(stream);
}

void call_with_handle(const Anchor& handle, const char* name, int (*invoke)(void*), void* callable) {
    const ContextScope scope(context_of(handle));
    static_cast<HandleResource*>(handle.resource)->call(name, invoke, callable);
}

void note_workspace(const Anchor& handle, const char* name, const void* address, std::size_t bytes) noexcept {
    static_cast<HandleResource*>(handle.resource)->note_workspace(name != nullptr ? name : "", address, bytes);
}

} // namespace latecu::detail
