// cuSOLVER, loaded on first use. Link latecu::cusolver. No cuSOLVER header or library is needed to build.
#pragma once

#include <latecu/detail/library_handle.hpp>

struct cusolverDnContext;

namespace latecu::detail {
struct Cusolver {
    using Native = ::cusolverDnContext*;
    static constexpr const char* noun = "cuSOLVER handle";
    static const HandleApi api;
};
} // namespace latecu::detail

namespace latecu::cusolver {

/// cusolverDnHandle_t.
using NativeHandle = detail::Cusolver::Native;

/// Searches for cuSOLVER, once, and loads the driver to pass over a copy that is too new for it. Its absence is a
/// result to ask about. On the simulator, where it cannot start, it is absent.
const LateLibrary& library();

/// The loaded library's version, as in CUSOLVER_VERSION (12004 for 12.0.4); zero with none.
int version();

/// Throws a LibraryError unless `status` is success. `function` must outlive the exception.
void(check)(int status, const char* function);

/// An export, for programs with no drop-in: `function<decltype(cusolverDnSpotrf)>("cusolverDnSpotrf")`.
/// Throws if it or the library is missing.
template <class Function>
Function* function(const char* name) {
    return detail::library_function<Function>(detail::Cusolver::api, library(), name);
}

/// What a Handle can do: `stream`, `set_stream` and `call`. One thread at a time uses a handle.
using HandleBase = detail::LibraryHandleBase<detail::Cusolver>;

/// A handle of cuSOLVER's dense part whose work goes to a stream, which it keeps alive. Making one is slow, so keep it.
class Handle : public detail::Owner<HandleBase> {
public:
    Handle() = default;

    /// Throws the library's summary and advice if there is no cuSOLVER.
    explicit Handle(StreamRef stream) { open(stream); }
};

} // namespace latecu::cusolver
