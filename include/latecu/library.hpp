// Libraries: kernel images that are loaded once and serve every context. They need Feature::libraries.
#pragma once

#include <latecu/module.hpp>
#include <latecu/stream.hpp>

namespace latecu {

class LibraryBase;

/// What every kernel of a library can do.
class LibraryKernelBase : public detail::Object<sys::Kernel> {
protected:
    LATECU_DETAIL_BASE(LibraryKernelBase, "kernel");

    void look_up(const LibraryBase& library, const std::string& name, std::span<const detail::ParameterType> declared);
    AnyKernel any_in(ContextRef context) const;

private:
    friend StreamBase;

    /// As any_in(), but for one launch, so that nothing is allocated.
    KernelRef ref_in(ContextRef context) const;
};

/// A kernel that takes Params, and that Stream::launch() runs on a stream of any context. It keeps its library alive.
template <class... Params>
class LibraryKernel : public detail::Owner<LibraryKernelBase> {
    static_assert((std::is_trivially_copyable_v<Params> && ...),
                  "kernel parameters must be trivially copyable values, not references");

public:
    LibraryKernel() = default;

    /// The kernel as one context has it: for its attributes, its occupancy, or a graph's node.
    Kernel<Params...> in(ContextRef context) const { return Kernel<Params...>(any_in(context)); }

    /// It cannot be destroyed by itself, and would go with its library.
    void release() = delete;

private:
    friend LibraryBase;

    LibraryKernel(const LibraryBase& library, const std::string& name) {
        look_up(library, name, detail::parameter_types<Params...>());
    }
};

/// A library's module in one context, with that context's copy of the variables. It keeps the library alive.
class LibraryModule : public detail::Owner<ModuleBase> {
public:
    LibraryModule() = default;

    /// It cannot be unloaded by itself, and would go with its library.
    void release() = delete;
};

/// What a Library and a LibraryRef can do. Kernels are named as in a Module.
class LibraryBase : public detail::Object<sys::Library> {
public:
    /// An exposed kernel, as a LibraryKernel of its declared parameters.
    template <auto& function>
        requires std::is_function_v<detail::TypeOf<function>>
    LATECU_DETAIL_NO_DEBUG auto kernel() const {
        constexpr const char* symbol = detail::exposed_name<function>();
        return typename detail::SharedTypesOf<function>::template Into<LibraryKernel>(*this, symbol);
    }

    /// A kernel that takes Params. If the driver can tell that their number or sizes are wrong, its first use throws.
    template <class... Params>
    LibraryKernel<Params...> kernel(const std::string& name) const {
        return {*this, name};
    }

    bool has_kernel(const std::string& name) const;

    /// The library as one context has it: for its variables, or kernels whose parameters are known only at run time.
    LibraryModule in(ContextRef context) const;

protected:
    LATECU_DETAIL_BASE(LibraryBase, "library");
};

/// A library that someone else keeps alive.
class LibraryRef : public LibraryBase {
public:
    LATECU_DETAIL_REF(LibraryRef, LibraryBase);

    static LibraryRef from_native(sys::Library library);
};

class Library : public detail::Owner<LibraryBase> {
public:
    Library() = default;

    /// Creates no context. The driver may put off compiling PTX until a context needs it; the compiler's messages
    /// then come in that later call's error, and not in `options.log`.
    explicit Library(Image image, const JitOptions& options = {});

    /// The path is UTF-8.
    static Library from_file(const std::string& path, const JitOptions& options = {});
};

template <class... Params>
void StreamBase::launch(const LibraryKernel<Params...>& kernel, const LaunchConfig& config,
                        detail::ArgumentFor<Params>... arguments) const {
    void* pointers[] = {&arguments.value..., nullptr};
    submit(kernel.ref_in(context()), config, pointers, nullptr);
}

} // namespace latecu
