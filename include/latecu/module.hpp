// Modules: kernel images loaded into a context.
#pragma once

#include <latecu/copy.hpp>
#include <latecu/image.hpp>
#include <latecu/kernel.hpp>
#include <latecu/view.hpp>

#include <span>
#include <string>

namespace latecu {

/// What a Module and a ModuleRef can do. Names are as the image has them: `extern "C"`, or mangled.
class ModuleBase : public detail::ContextObject<sys::Module> {
public:
    /// A kernel that takes Params. Throws if the driver can tell that their number or sizes are wrong.
    template <class... Params>
    Kernel<Params...> kernel(const std::string& name) const {
        return Kernel<Params...>(any_kernel(name));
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

protected:
    LATECU_DETAIL_BASE(ModuleBase, "module");

private:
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
