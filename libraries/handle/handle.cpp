#include <latecu/detail/library_handle.hpp>

#include "api/core/capture_mode.hpp"
#include "api/core/stream_resource.hpp"
#include "libraries/handle/kind.hpp"
#include "libraries/handle/last_use.hpp"
#include "loader/core/find_driver.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace latecu::detail {
namespace {

/// The libraries number their statuses differently, and name them alike.
sys::Result nearest_result(std::string_view status_name) {
    constexpr std::pair<const char*, sys::Result> by_word[] = {
        {"NOT_INITIALIZED", sys::error_not_initialized}, {"INITIALIZATION_FAILED", sys::error_not_initialized},
        {"SETUP_FAILED", sys::error_not_initialized},    {"ALLOC", sys::error_out_of_memory},
        {"INVALID", sys::error_invalid_value},           {"OUT_OF_RANGE", sys::error_invalid_value},
        {"NOT_MULTIPLE", sys::error_invalid_value},      {"NOT_SUPPORTED", sys::error_not_supported},
        {"NOT_IMPLEMENTED", sys::error_not_supported},   {"ARCH_MISMATCH", sys::error_not_supported},
    };
    for (const auto& [word, result] : by_word)
        if (status_name.find(word) != std::string_view::npos)
            return result;
    return sys::error_unknown;
}

std::string_view name_of_status(const HandleKind& kind, int status) {
    const auto known = std::find_if(kind.statuses.begin(), kind.statuses.end(),
                                    [&](const StatusName& each) { return each.value == status; });
    return known != kind.statuses.end() ? known->name : "";
}

/// Why a library may have failed to start.
std::string hint(const HandleKind& kind) {
    if (const char* emulator = emulated_driver())
        return text(" NVIDIA's {} cannot start on {}.", kind.description.title, emulator);
    return text(" {} may be from a toolkit that is too new for this driver or GPU: set {} to another.",
                kind.library() ? printable(kind.library().path()) : kind.description.title, kind.description.variable);
}

LibraryError make_error(const HandleKind& kind, int status, const char* function) {
    const std::string_view name = name_of_status(kind, status);
    std::string message = name.empty()
                              ? text("{} failed with a {} status ({})", function, kind.description.title, status)
                              : text("{} failed with {} ({})", function, name, status);
    const auto describe = kind.library().find<const char*(int)>(kind.status_words);
    if (const char* words = describe != nullptr ? describe(status) : nullptr)
        message += ": " + printable(words);
    message += '.';
    const sys::Result code = nearest_result(name);
    if (code == sys::error_not_initialized || name.ends_with("ARCH_MISMATCH"))
        message += hint(kind);
    return {status, code, function, message};
}

template <class Function>
Function* function_of(const HandleKind& kind, const char* name) {
    return library_function<Function>(kind, kind.library(), name);
}

/// Whether a stream is sure to exist still. One that the program lent, or took back with release(), may be destroyed,
/// and the driver would crash on it.
bool surely_exists(StreamRef stream) {
    const auto* const ours = dynamic_cast<const StreamResource*>(Access::anchor(stream).resource);
    return stream.native() == sys::stream_legacy() || stream.native() == sys::stream_per_thread() ||
           (ours != nullptr && ours->handle == stream.native());
}

/// A word stands for every library's handle, and each creator is offered a type. That is sound wherever CUDA runs:
/// the processors are little-endian, and pass either kind of handle in one register.
class HandleResource final : public Resource {
public:
    HandleResource(ContextRef context, const HandleKind& kind)
        : Resource(Access::anchor(context)), kind_(kind),
          destroy_(function_of<int(std::uintptr_t)>(kind, kind.destroy)), last_use_(context) {}

    std::uintptr_t create(int type) {
        std::uintptr_t created = 0;
        check_status(kind_, function_of<int(std::uintptr_t*, int)>(kind_, kind_.create)(&created, type), kind_.create);
        handle_ = created;
        return created;
    }

    /// Points the library at a stream, with no ordering.
    void bind(StreamRef next) {
        const RelaxedCaptureMode relaxed;
        const bool changes = !is_bound_to(next);
        if (changes)
            call_library(kind_.set_stream, next.native());
        kept_stream_ = Shared<>::retain(Access::anchor(next).resource);
        stream_ = next;
        if (changes && workspace_)
            call_library(kind_.set_workspace, workspace_->address, workspace_->bytes);
    }

    void move_to(StreamRef next) {
        const bool same = next.native() == stream_.native();
        // Even the same native handle may mean another thread's default stream, or a new stream in a dead one's place.
        if (same ? !capture_id(next) : stream_.native() == sys::stream_per_thread())
            last_use_.precede(next);
        if (!same) {
            // Work that did not go through call(), such as a graph's, is known only to the stream.
            if (surely_exists(stream_))
                last_use_.record(stream_);
            last_use_.precede(next);
        }
        bind(next);
    }

    void call(const char* name, int (*invoke)(void*), void* callable) {
        // Libraries allocate when they first need to, which would spoil a global capture of some other stream.
        std::optional<RelaxedCaptureMode> relaxed;
        if (!capture_id(stream_))
            relaxed.emplace();
        check_status(kind_, invoke(callable), name);
        last_use_.record(stream_);
    }

    void note_workspace(std::string_view function, const void* address, std::size_t bytes) noexcept {
        // Programs know the function without the "_v2" of its export.
        const std::string_view setter = kind_.set_workspace != nullptr ? kind_.set_workspace : "";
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
        check_status(kind_, function_of<int(std::uintptr_t, Args...)>(kind_, function)(*handle_, arguments...),
                     function);
    }

    /// Asks the library, since the program may have set a stream itself. False if the library has no way to tell.
    bool is_bound_to(StreamRef stream) const {
        sys::Stream bound = nullptr;
        if (stream_ && kind_.get_stream != nullptr)
            call_library(kind_.get_stream, &bound);
        return bound == stream.native();
    }

    void destroy() noexcept override {
        const int status = handle_ ? destroy_(*handle_) : 0;
        if (status == 0)
            return;
        // If the context itself is lost, that is the failure, and report() knows whether it is news.
        const sys::Result state = try_call<&Driver::StreamQuery>(stream_ ? stream_.native() : sys::stream_legacy());
        if (state != sys::success && state != sys::error_not_ready)
            return report(state, kind_.destroy);
        try {
            report(make_error(kind_, status, kind_.destroy));
        } catch (const std::bad_alloc&) { // No room for the message.
        }
    }

    const HandleKind& kind_;
    int (*destroy_)(std::uintptr_t);
    std::optional<std::uintptr_t> handle_; ///< Zero may be one of cuFFT's.
    StreamRef stream_;
    Shared<> kept_stream_;
    LastUse last_use_;
    std::optional<Workspace> workspace_;
};

} // namespace

void refuse_function(const HandleKind& kind, const char* name) {
    const LateLibrary& found = kind.library();
    if (!found)
        throw Error(sys::error_not_found, kind.description.title, text("{}. {}", found.summary(), found.advice()));
    refuse(kind.description.title,
           text("{} has no function {}", printable(found.path()), printable(name != nullptr ? name : "")),
           sys::error_not_found);
}

void check_status(const HandleKind& kind, int status, const char* function) {
    if (status != 0)
        throw make_error(kind, status, function);
}

OpenHandle open_handle(const HandleKind& kind, StreamRef stream, int type) {
    const ContextGuard guard(stream);
    const RelaxedCaptureMode relaxed; // Making a handle allocates, which would spoil a global capture.
    if (!kind.library())
        refuse_function(kind, kind.create);
    auto resource = make_resource<HandleResource>(stream.context(), kind);
    const std::uintptr_t native = resource->create(type);
    resource->bind(stream);
    return {native, std::move(resource).into_anchor()};
}

StreamRef stream_of_handle(const Anchor& handle) noexcept {
    return static_cast<const HandleResource*>(handle.resource)->stream();
}

void move_handle(const Anchor& handle, StreamRef stream) {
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
