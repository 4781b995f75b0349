// Module: loading an image into a context, and looking up its kernels and variables.
#include <latecu/module.hpp>

#include "api/kernel/jit.hpp"
#include "api/kernel/kernel.hpp"
#include "api/kernel/lookup.hpp"

namespace latecu {

using namespace detail;

namespace {

class ModuleResource final : public Owned<&Driver::ModuleUnload>, public HasSymbolTable {
public:
    ModuleResource(ContextRef context, const PreparedImage& image)
        : Owned(Access::anchor(context)), symbol_table_(image.code()) {}

    const SymbolTable& symbol_table() const noexcept override { return symbol_table_; }

private:
    SymbolTable symbol_table_;
};

/// The module's context must be current.
KernelSource kernels_of(const ModuleBase& loaded, sys::Function& found) {
    const char* const function = name_of<&Driver::ModuleGetFunction>();
    const auto get = [&loaded, &found, function](const std::string& symbol) {
        const sys::Result result = try_call<&Driver::ModuleGetFunction>(&found, loaded.native(), symbol.c_str());
        if (result != sys::error_not_found)
            check(result, function);
        return result == sys::success;
    };
    return {Access::anchor(loaded).resource, get, function, [&loaded] {
                return list_kernels<sys::Function, &Driver::ModuleGetFunctionCount, &Driver::ModuleEnumerateFunctions,
                                    &Driver::FuncGetName>(loaded.native());
            }};
}

AnyKernel look_up(const ModuleBase& loaded, const std::string& name,
                  std::optional<std::span<const ParameterType>> declared) {
    const ContextGuard guard(loaded);
    sys::Function function = nullptr;
    FoundKernel found = find_kernel(kernels_of(loaded, function), name, declared);
    AnyKernel kernel;
    adopt(kernel, make_resource<KernelResource>(Access::anchor(loaded), function, std::move(found.name),
                                                std::move(found.parameters)));
    return kernel;
}

} // namespace

Module::Module(ContextRef context, Image image, const JitOptions& options) {
    const PreparedImage prepared(image);
    JitArguments jit(options);
    const ContextGuard guard(context);
    const Device device = context.device();
    auto loaded = make_resource<ModuleResource>(context, prepared);
    jit.finish(try_call<&Driver::ModuleLoadDataEx>(&loaded->handle, prepared.bytes().data(), jit.count(), jit.names(),
                                                   jit.values()),
               name_of<&Driver::ModuleLoadDataEx>(), prepared.contents(), device);
    adopt(*this, std::move(loaded));
}

ModuleRef ModuleRef::from_native(ContextRef context, sys::Module handle) {
    return borrow<ModuleRef>(handle, context);
}

AnyKernel ModuleBase::any_kernel(const std::string& name) const {
    return look_up(*this, name, std::nullopt);
}

AnyKernel ModuleBase::overload_for(const std::string& name, std::span<const ParameterType> declared) const {
    return look_up(*this, name, declared);
}

bool ModuleBase::has_kernel(const std::string& name) const {
    const ContextGuard guard(*this);
    sys::Function function = nullptr;
    return detail::has_kernel(kernels_of(*this, function), name);
}

Region ModuleBase::global_region(const std::string& name, std::size_t element_size, bool single) const {
    const ContextGuard guard(*this);
    sys::Deviceptr address = 0;
    std::size_t bytes = 0;
    const SymbolTable& names = symbol_table_of(anchor_.resource);
    const std::vector<std::string> matches = names.matches(SymbolKind::variable, name);
    const std::string symbol = matches.size() == 1 ? matches.front() : mangle_variable(name);
    if (const sys::Result result = try_call<&Driver::ModuleGetGlobal_v2>(&address, &bytes, native_, symbol.c_str());
        result != sys::success)
        check_lookup(result, name_of<&Driver::ModuleGetGlobal_v2>(), "variable", name,
                     names.suggestion(SymbolKind::variable, name));
    if (single ? bytes != element_size : bytes % element_size != 0)
        refuse("global", text("{} has {} bytes, which does not suit a type of {}", name, bytes, element_size));
    return foreign_region(MemoryKind::device, as_pointer(address), make_layout(element_size, {bytes / element_size, 1}),
                          anchor_);
}

} // namespace latecu
