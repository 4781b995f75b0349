// What the handles of cuBLAS, cuFFT, cuRAND, cuSOLVER and cuSPARSE share.
#pragma once

#include <latecu/error.hpp>
#include <latecu/late_library.hpp>
#include <latecu/stream.hpp>

#include <cstdint>
#include <string>

namespace latecu {

/// A failure that one of NVIDIA's other libraries reported. `code()` is the nearest of the driver's.
class LibraryError : public Error {
public:
    LibraryError(int status, sys::Result code, const char* function, const std::string& message)
        : Error(code, function, message), status_(status) {}

    /// The library's own status, such as a cublasStatus_t.
    int status() const noexcept { return status_; }

private:
    int status_;
};

namespace detail {

/// One library, and how its handles are made.
struct HandleKind;

[[noreturn]] void refuse_function(const HandleKind& kind, const char* name);
void check_status(const HandleKind& kind, int status, const char* function);

/// Some libraries' handles are pointers, and cuFFT's are integers.
struct OpenHandle {
    std::uintptr_t native;
    Anchor anchor;
};

OpenHandle open_handle(const HandleKind& kind, StreamRef stream, int type);
StreamRef stream_of_handle(const Anchor& handle) noexcept;
void move_handle(const Anchor& handle, StreamRef stream);

/// `Library` has the members `Native`, `noun` and `kind`.
template <class Library>
class LibraryHandleBase : public ContextObject<typename Library::Native> {
public:
    /// Where the handle's work goes.
    StreamRef stream() const { return stream_of_handle(checked_anchor()); }

    /// Moves later work to another stream of the same context, and keeps that alive instead.
    void set_stream(StreamRef stream) const { move_handle(checked_anchor(), stream); }

    /// Calls `callee(native(), arguments...)` with the handle's context current, as the library needs, and throws a
    /// LibraryError unless the status is success. `name` is for that, and must outlive it.
    template <class Callee, class... Args>
    void call(const char* name, Callee&& callee, Args&&... arguments) const {
        const ContextScope scope(context_of(checked_anchor()));
        check_status(Library::kind, static_cast<int>(callee(this->native_, std::forward<Args>(arguments)...)), name);
    }

protected:
    LATECU_DETAIL_BASE(LibraryHandleBase, Library::noun);

    void open(StreamRef stream, int type = 0) {
        using Native = typename Library::Native;
        const OpenHandle opened = open_handle(Library::kind, stream, type);
        if constexpr (std::is_pointer_v<Native>)
            Access::assign(*this, reinterpret_cast<Native>(opened.native), opened.anchor);
        else
            Access::assign(*this, static_cast<Native>(opened.native), opened.anchor);
    }

private:
    const Anchor& checked_anchor() const {
        if (!*this)
            refuse_empty(noun);
        return this->anchor_;
    }
};

template <class Function>
Function* library_function(const HandleKind& kind, const LateLibrary& library, const char* name) {
    Function* const found = library.find<Function>(name);
    if (found == nullptr)
        refuse_function(kind, name);
    return found;
}

} // namespace detail
} // namespace latecu
