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

/// The names of one library's handle functions.
struct HandleApi;

[[noreturn]] void refuse_missing_function(const HandleApi& api, const char* name);
void check_status(const HandleApi& api, int status, const char* function);

struct CreatedHandle {
    std::uintptr_t native; ///< cuFFT's handles are integers, and the others' are pointers.
    Anchor anchor;
};

CreatedHandle create_handle(const HandleApi& api, StreamRef stream, int type);
StreamRef stream_of_handle(const Anchor& handle) noexcept;
void set_handle_stream(const Anchor& handle, StreamRef stream);

/// Runs `invoke(callable)`, which calls the library and returns its status.
void call_with_handle(const Anchor& handle, const char* name, int (*invoke)(void*), void* callable);

/// Remembers the arguments of a call that succeeded, if `name` is the library's function for setting a workspace.
void note_workspace(const Anchor& handle, const char* name, const void* address, std::size_t bytes) noexcept;

template <class... Args>
inline constexpr bool is_address_and_size = false;
template <class Address, class Size>
inline constexpr bool is_address_and_size<Address, Size> =
    std::is_convertible_v<Address, const void*> && std::is_integral_v<Size>;

template <class Size>
void note_workspace(const Anchor& handle, const char* name, const void* address, Size bytes) noexcept {
    note_workspace(handle, name, address, static_cast<std::size_t>(bytes));
}

/// `Library` has the members `Native`, `noun` and `api`.
template <class Library>
class LibraryHandleBase : public ContextObject<typename Library::Native> {
public:
    /// Where the handle's work goes.
    StreamRef stream() const { return stream_of_handle(checked_anchor()); }

    /// Moves later work to another stream of the same context, and keeps that alive instead. That work waits for the
    /// handle's earlier work. If the new stream is being captured, this call blocks until then instead.
    void set_stream(StreamRef stream) const { set_handle_stream(checked_anchor(), stream); }

    /// Calls `callee(native(), arguments...)` with the handle's context current, as the library needs, and throws a
    /// LibraryError unless the status is success. `name` is for that, and must outlive it. A stream that
    /// came from `from_native` must still exist.
    template <class Callee, class... Args>
    void call(const char* name, Callee&& callee, Args&&... arguments) const {
        auto bound = [&] { return static_cast<int>(callee(this->native_, std::forward<Args>(arguments)...)); };
        const auto invoke = [](void* callable) { return (*static_cast<decltype(bound)*>(callable))(); };
        call_with_handle(checked_anchor(), name, invoke, &bound);
        if constexpr (is_address_and_size<std::decay_t<Args>...>)
            note_workspace(this->anchor_, name, arguments...);
    }

protected:
    LATECU_DETAIL_BASE(LibraryHandleBase, Library::noun);

    void open(StreamRef stream, int type = 0) {
        using Native = typename Library::Native;
        const CreatedHandle created = create_handle(Library::api, stream, type);
        if constexpr (std::is_pointer_v<Native>)
            Access::assign(*this, reinterpret_cast<Native>(created.native), created.anchor);
        else
            Access::assign(*this, static_cast<Native>(created.native), created.anchor);
    }

private:
    const Anchor& checked_anchor() const {
        if (!*this)
            refuse_empty(noun);
        return this->anchor_;
    }
};

template <class Function>
Function* library_function(const HandleApi& api, const LateLibrary& library, const char* name) {
    Function* const found = library.find<Function>(name);
    if (found == nullptr)
        refuse_missing_function(api, name);
    return found;
}

} // namespace detail
} // namespace latecu
