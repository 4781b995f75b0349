// cuRAND, loaded on first use. Link latecu::curand. No cuRAND header or library is needed to build.
#pragma once

#include <latecu/detail/library_handle.hpp>

struct curandGenerator_st;

namespace latecu::detail {
struct Curand {
    using Native = ::curandGenerator_st*;
    static constexpr const char* noun = "cuRAND handle";
    static const HandleApi api;
};
} // namespace latecu::detail

namespace latecu::curand {

/// curandGenerator_t.
using NativeHandle = detail::Curand::Native;

/// Searches for cuRAND, once, and loads the driver to pass over a copy that is too new for it. Its absence is a
/// result to ask about. On the simulator, where it cannot start, it is absent.
const LateLibrary& library();

/// The loaded library's version, as in CURAND_VERSION (10400 for 10.4.0); zero with none.
int version();

/// Throws a LibraryError unless `status` is success. `function` must outlive the exception.
void(check)(int status, const char* function);

/// An export, for programs with no drop-in: `function<decltype(curandGenerateUniform)>("curandGenerateUniform")`.
/// Throws if it or the library is missing.
template <class Function>
Function* function(const char* name) {
    return detail::library_function<Function>(detail::Curand::api, library(), name);
}

/// What a Handle can do: `stream`, `set_stream` and `call`. One thread at a time uses a handle.
using HandleBase = detail::LibraryHandleBase<detail::Curand>;

/// A cuRAND generator whose work goes to a stream, which it keeps alive.
class Handle : public detail::Owner<HandleBase> {
public:
    Handle() = default;

    /// Throws the library's summary and advice if there is no cuRAND.
    /// `type` is a curandRngType_t, by default CURAND_RNG_PSEUDO_DEFAULT.
    explicit Handle(StreamRef stream, int type = 100) { open(stream, type); }
};

} // namespace latecu::curand
