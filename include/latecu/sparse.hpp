// cuSPARSE, loaded on first use. Link latecu::sparse. No cuSPARSE header or library is needed to build.
#pragma once

#include <latecu/late_library.hpp>
#include <latecu/stream.hpp>

#include <string>

struct cusparseContext;

namespace latecu::sparse {

/// cusparseHandle_t.
using NativeHandle = ::cusparseContext*;

/// Searches for cuSPARSE, once: the file that LATECU_CUSPARSE names, else the one that the program has loaded
/// already, else the system's or a toolkit's. Its absence is a result to ask about. This does not load the driver.
const LateLibrary& library();

/// The loaded library's version, as in CUSPARSE_VERSION (12603 for 12.6.3); zero with none.
int version();

/// Throws an Error, with cuSPARSE's own words, unless `status` is success. `function` must outlive the exception.
void(check)(int status, const char* function);

} // namespace latecu::sparse

namespace latecu::detail {
[[noreturn]] void refuse_sparse_function(const char* name);
} // namespace latecu::detail

namespace latecu::sparse {

/// An export, for programs that do not link cuSPARSE: `function<decltype(cusparseSpMV)>("cusparseSpMV")`.
/// Throws if it or the library is missing.
template <class Function>
Function* function(const char* name) {
    Function* const found = library().find<Function>(name);
    if (found == nullptr)
        detail::refuse_sparse_function(name);
    return found;
}

/// What a Handle can do. As cuSPARSE asks, one thread at a time uses a handle.
class HandleBase : public detail::ContextObject<NativeHandle> {
public:
    /// Where the handle's work goes.
    StreamRef stream() const;

    /// Moves later work to another stream of the same context, and keeps that alive instead.
    void set_stream(StreamRef stream) const;

    /// Calls `callee(native(), arguments...)` with the handle's context current, as cuSPARSE needs, and checks the
    /// status. `name` is for the Error, and must outlive it.
    template <class Callee, class... Args>
    void call(const char* name, Callee&& callee, Args&&... arguments) const {
        if (!*this)
            detail::refuse_empty(noun);
        const ContextScope scope(context());
        (sparse::check)(static_cast<int>(callee(native_, std::forward<Args>(arguments)...)), name);
    }

protected:
    LATECU_DETAIL_BASE(HandleBase, "cuSPARSE handle");
};

/// A cuSPARSE handle whose work goes to a stream, which it keeps alive. Making one is slow, so keep it.
class Handle : public detail::Owner<HandleBase> {
public:
    Handle() = default;

    /// Throws the library's summary and advice if there is no cuSPARSE.
    explicit Handle(StreamRef stream);
};

} // namespace latecu::sparse
