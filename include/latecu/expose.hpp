// For the header that a .cu file shares with the program: declarations that both compilers read, and the list of them
// that the program may look up with their types. See docs/kernels.md.
#pragma once

#include <latecu/detail/exposed.hpp>

#ifdef __CUDACC__
#define LATECU_KERNEL __global__
#define LATECU_CONSTANT extern __constant__
#define LATECU_DEVICE extern __device__
#define LATECU_HOST_DEVICE __host__ __device__
#else
/// Declares a `__global__` function.
#define LATECU_KERNEL
/// Declares a `__constant__` variable.
#define LATECU_CONSTANT extern
/// Declares a `__device__` variable.
#define LATECU_DEVICE extern
/// Marks an inline function that both sides call.
#define LATECU_HOST_DEVICE
#endif

/// Lists kernels, instances of kernel templates and variables for `module.kernel<name>()`, `module.write<name>(value)`
/// and the like. It instantiates the templates, and the build fails unless the device's code agrees with each.
#define LATECU_EXPOSE(...) LATECU_DETAIL_EXPOSE(#__VA_ARGS__, __VA_ARGS__)

namespace latecu {

/// Picks one of several kernels of one name:
/// `inline constexpr auto& fill_floats = latecu::overload<float*, int>(fill);`
template <class... Params>
inline constexpr detail::Overload<Params...> overload{};

} // namespace latecu
