// cuSPARSE, loaded on first use. Link latecu::sparse. No cuSPARSE header or library is needed to build.
#pragma once

#include <latecu/detail/library_handle.hpp>

struct cusparseContext;

namespace latecu::detail {
struct Cusparse {
    using Native = ::cusparseContext*;
    static constexpr const char* noun = "cuSPARSE handle";
    static const HandleApi api;
};
} // namespace latecu::detail

namespace latecu::sparse {

/// cusparseHandle_t.
using NativeHandle = detail::Cusparse::Native;

/// Searches for cuSPARSE, once, and loads the driver to pass over a copy that is too new for it. Its absence is a
/// result to ask about. On the simulator, where it cannot start, it is absent.
const LateLibrary& library();

/// The loaded library's version, as in CUSPARSE_VERSION (12603 for 12.6.3); zero with none.
int version();

/// Throws a LibraryError unless `status` is success. `function` must outlive the exception.
void(check)(int status, const char* function);

/// An export, for programs with no drop-in: `function<decltype(cusparseSpMV)>("cusparseSpMV")`.
/// Throws if it or the library is missing.
template <class Function>
Function* function(const char* name) {
    return detail::library_function<Function>(detail::Cusparse::api, library(), name);
}

/// What a Handle can do: `stream`, `set_stream` and `call`. One thread at a time uses a handle.
using HandleBase = detail::LibraryHandleBase<detail::Cusparse>;

/// A cuSPARSE handle whose work goes to a stream, which it keeps alive. Making one is slow, so keep it.
class Handle : public detail::Owner<HandleBase> {
public:
    Handle() = default;

    /// Throws the library's summary and advice if there is no cuSPARSE.
    explicit Handle(StreamRef stream) { open(stream); }
};

} // namespace latecu::sparse
