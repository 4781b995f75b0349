// Modules: kernel images loaded into a context.
#pragma once

#include <latecu/copy.hpp>
#include <latecu/detail/exposed.hpp>
#include <latecu/image.hpp>
#include <latecu/kernel.hpp>
#include <latecu/view.hpp>

#include <span>
#include <string>

namespace latecu {

namespace detail {

template <auto& variable>
using TypeOf = std::remove_reference_t<decltype(variable)>;

/// A variable's type or, for an array, that of its elements.
template <auto& variable>
using CellOf = std::remove_all_extents_t<TypeOf<variable>>;

/// A variable's type, with a std::array of all the elements for an array.
template <auto& variable, class Element = std::remove_cv_t<CellOf<variable>>>
using ValueOf = std::conditional_t<std::is_array_v<TypeOf<variable>>,
                                   std::array<Element, sizeof(TypeOf<variable>) / sizeof(Element)>, Element>;

} // namespace detail

/// What a Module and a ModuleRef can do. What LATECU_EXPOSE lists is named as a template's argument, and brings its
/// types. A name in a string is a C++ one with any spacing, such as "img::blur<float, 3>", or a mangled one.
class ModuleBase : public detail::ContextObject<sys::Module> {
public:
    /// An exposed kernel, as a Kernel of its declared parameters.
    template <auto& function>
        requires std::is_function_v<detail::TypeOf<function>>
    LATECU_DETAIL_NO_DEBUG auto kernel() const {
        constexpr const char* symbol = detail::exposed_name<function>();
        return typename detail::SharedTypesOf<function>::template Into<Kernel>(any_kernel(symbol));
    }

    /// A kernel that takes Params, which also choose among overloads. Throws if they can be told to be wrong.
    template <class... Params>
    Kernel<Params...> kernel(const std::string& name) const {
        return Kernel<Params...>(overload_for(name, detail::parameter_types<Params...>()));
    }

    AnyKernel any_kernel(const std::string& name) const;
    bool has_kernel(const std::string& name) const;

    /// A `__device__` or `__constant__` variable as elements of T. The view is valid while the module lives.
    template <class T>
    DeviceSpan<T> global(const std::string& name) const {
        return DeviceSpan<T>(global_region(name, sizeof(T), false));
    }

    /// The value of such a variable, which must have the size of T. Blocks, but waits for no stream.
    template <class T>
    T read(const std::string& name) const {
        T value{};
        copy(DeviceSpan<T>(global_region(name, sizeof(T), true)), std::span<T>(&value, 1));
        return value;
    }

    /// Sets it, in the same way. For the elements of a vector or a span, copy() them to global().
    template <detail::SelfContained T>
    void write(const std::string& name, const T& value) const {
        copy(std::span<const T>(&value, 1), DeviceSpan<T>(global_region(name, sizeof(T), true)));
    }

    /// The same three for an exposed variable. An array's view has all of its elements, and its value is a std::array.
    template <auto& variable>
    LATECU_DETAIL_NO_DEBUG DeviceSpan<detail::CellOf<variable>> global() const {
        constexpr const char* symbol = detail::exposed_name<variable>();
        return global<detail::CellOf<variable>>(symbol);
    }

    template <auto& variable>
    LATECU_DETAIL_NO_DEBUG detail::ValueOf<variable> read() const {
        constexpr const char* symbol = detail::exposed_name<variable>();
        return read<detail::ValueOf<variable>>(symbol);
    }

    template <auto& variable>
    LATECU_DETAIL_NO_DEBUG void write(const detail::ValueOf<variable>& value) const {
        static_assert(!std::is_const_v<detail::CellOf<variable>>, "the device's compiler has built a const's value in");
        constexpr const char* symbol = detail::exposed_name<variable>();
        write(symbol, value);
    }

    template <auto& variable, class Array>
        requires std::is_array_v<Array> && std::is_same_v<Array, detail::TypeOf<variable>>
    LATECU_DETAIL_NO_DEBUG void write(const Array& values) const {
        constexpr const char* symbol = detail::exposed_name<variable>();
        write(symbol, values);
    }

protected:
    LATECU_DETAIL_BASE(ModuleBase, "module");

private:
    AnyKernel overload_for(const std::string& name, std::span<const detail::ParameterType> declared) const;
    detail::Region global_region(const std::string& name, std::size_t element_size, bool single) const;
};

/// A module that someone else keeps alive.
class ModuleRef : public ModuleBase {
public:
    LATECU_DETAIL_REF(ModuleRef, ModuleBase);

    static ModuleRef from_native(ContextRef context, sys::Module handle);
};

class Module : public detail::Owner<ModuleBase> {
public:
    Module() = default;

    /// Loads an image, compiling it if it is PTX. The error for one that does not load has the compiler's log.
    Module(ContextRef context, Image image, const JitOptions& options = {});

    /// The path is UTF-8.
    static Module from_file(ContextRef context, const std::string& path, const JitOptions& options = {});
};

} // namespace latecu
