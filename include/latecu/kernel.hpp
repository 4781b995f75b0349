// Kernels, and the checks on what is passed to them.
#pragma once

#include <latecu/context.hpp>
#include <latecu/detail/parameter.hpp>
#include <latecu/extent.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>

namespace latecu {

struct LaunchConfig;

/// The launch that fills a device best.
struct Occupancy {
    int block_size = 0;
    /// The fewest blocks of that size that keep every multiprocessor busy.
    int min_grid_size = 0;
};

/// What every kernel can do, whether or not its parameter types are known.
class KernelBase : public detail::ContextObject<sys::Function> {
public:
    int attribute(sys::FunctionAttribute which) const;
    void set_attribute(sys::FunctionAttribute which, int value) const;

    /// Allows launches with up to this much dynamic shared memory, past the default of 48 KiB.
    void allow_shared_bytes(Count bytes) const;

    /// How many blocks of this size can run on one multiprocessor at once.
    int blocks_per_multiprocessor(Count block_size, Count shared_bytes = 0) const;
    Occupancy best_occupancy(Count shared_bytes = 0) const;

    /// The most blocks that a cluster can have in such a launch. This and the next need Feature::cluster_launch.
    int max_cluster_size(const LaunchConfig& config) const;
    /// How many of the launch's clusters can run on the device at once.
    int clusters_per_device(const LaunchConfig& config) const;

protected:
    LATECU_DETAIL_BASE(KernelBase, "kernel");
};

/// A kernel that someone else keeps alive, with no knowledge of its parameter types.
class KernelRef : public KernelBase {
public:
    LATECU_DETAIL_REF(KernelRef, KernelBase);

    static KernelRef from_native(ContextRef context, sys::Function function);
};

/// A kernel whose parameters are known only at run time. It keeps its module alive: after release(), until exit.
class AnyKernel : public detail::Owner<KernelBase> {
public:
    AnyKernel() = default;
};

namespace detail {

/// Throws if the driver (from CUDA 12.4) or the image can tell that the kernel's parameters are not these.
void check_parameters(const KernelBase& kernel, std::span<const ParameterType> declared);

/// A new reference to what keeps a kernel alive.
Anchor retain_kernel(const KernelBase& kernel);

/// As in a braced initialiser: a conversion that could change the value is not made.
template <class From, class To>
concept Lossless = std::is_convertible_v<From, To> && (!std::is_arithmetic_v<To> || requires(From from) { To{from}; });

/// Memory stands only for a pointer to its own elements, or to void: a base class would be indexed by the wrong size.
template <class From, class To>
concept KeepsElements =
    !std::is_pointer_v<From> || std::is_void_v<std::remove_pointer_t<To>> ||
    std::is_same_v<std::remove_cv_t<std::remove_pointer_t<From>>, std::remove_cv_t<std::remove_pointer_t<To>>>;

template <class Object>
using KernelArgument = decltype(Access::kernel_argument(std::declval<const Object&>()));

template <class Object, class Param>
concept StandsFor = Lossless<KernelArgument<Object>, Param> && KeepsElements<KernelArgument<Object>, Param>;

/// An array or a string literal of the host's would decay to a pointer that no kernel can follow.
template <class T, class Param>
concept ValueFor = Lossless<T, Param> && !(std::is_array_v<std::remove_reference_t<T>> && std::is_pointer_v<Param>);

/// An integer of another type than the parameter's that may be a constant, as a variable that can change is not.
template <class T, class Param>
concept ConstantFor =
    Whole<std::remove_cvref_t<T>> && Whole<Param> && !Lossless<T, Param> && !std::is_same_v<T, std::remove_cvref_t<T>&>;

/// Never defined: the compiler's complaint quotes its name.
void this_constant_does_not_fit_the_kernels_parameter();

/// One argument of a launch, converted to its parameter's type. Device memory stands for its pointer.
template <class Param>
struct Argument {
    Param value;

    template <class T = Param>
        requires ValueFor<T, Param> && (!StandsFor<std::remove_cvref_t<T>, Param>)
    // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): it is constrained
    Argument(T&& argument) : value(std::forward<T>(argument)) {}

    template <ConstantFor<Param> T>
    // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): it is constrained
    consteval Argument(T&& constant) : value(static_cast<Param>(constant)) { // Cast any other integer yourself.
        if (!detail::in_range<Param>(constant))
            this_constant_does_not_fit_the_kernels_parameter();
    }

    template <StandsFor<Param> T>
    Argument(const T& object) : value(Access::kernel_argument(object)) {}
};

/// Drops the `const` and `__restrict__` of a parameter that was copied from a kernel's source; no trait knows the
/// second.
template <class T>
T unqualified(T);

template <class Param>
struct ArgumentType {
    using type = Argument<decltype(detail::unqualified(std::declval<Param>()))>;
};

/// In a parameter list, takes an argument for Param without deducing it.
template <class Param>
using ArgumentFor = typename ArgumentType<Param>::type;

} // namespace detail

/// A kernel that takes Params. It keeps its module alive: after release(), until exit.
template <class... Params>
class Kernel : public detail::Owner<KernelBase> {
    static_assert((std::is_trivially_copyable_v<Params> && ...),
                  "kernel parameters must be trivially copyable values, not references");

public:
    Kernel() = default;

    /// Declares a kernel's parameter types. Throws if the driver can tell that their number or sizes are wrong, or the
    /// image that a floating-point number is declared as an integer, or the reverse.
    explicit Kernel(KernelRef kernel) {
        detail::check_parameters(kernel, detail::parameter_types<Params...>());
        anchor_ = detail::retain_kernel(kernel);
        native_ = kernel.native();
    }
};

} // namespace latecu
