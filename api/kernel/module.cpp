#include <latecu/module.hpp>

#include "api/kernel/jit.hpp"
#include "api/kernel/kernel.hpp"
#include "api/kernel/module.hpp"

namespace latecu {

using namespace detail;

void detail::check_lookup(sys::Result result, const char* function, const char* what, const std::string& name) {
    if (result == sys::error_not_found)
        fail(result, function,
             text("The module has no {} named \"{}\"; a C++ name is mangled unless it is extern \"C\".", what, name));
    check(result, function);
}

Module::Module(ContextRef context, Image image, const JitOptions& options) {
    const PreparedImage prepared(image);
    JitArguments jit(options);
    const ContextGuard guard(context);
    const Device device = context.device();
    auto loaded = make_resource<Owned<&Driver::ModuleUnload>>(Access::anchor(context));
    jit.finish(try_call<&Driver::ModuleLoadDataEx>(&loaded->handle, prepared.bytes().data(), jit.count(), jit.names(),
                                                   jit.values()),
               name_of<&Driver::ModuleLoadDataEx>(), prepared.contents(), device);
    adopt(*this, std::move(loaded));
}

ModuleRef ModuleRef::from_native(ContextRef context, sys::Module handle) {
    return borrow<ModuleRef>(handle, context);
}

AnyKernel ModuleBase::any_kernel(const std::string& name) const {
    const ContextGuard guard(*this);
    sys::Function function = nullptr;
    check_lookup(try_call<&Driver::ModuleGetFunction>(&function, native_, name.c_str()),
                 name_of<&Driver::ModuleGetFunction>(), "kernel", name);
    AnyKernel kernel;
    adopt(kernel, make_resource<KernelResource>(anchor_, function, name));
    return kernel;
}

bool ModuleBase::has_kernel(const std::string& name) const {
    const ContextGuard guard(*this);
    sys::Function function = nullptr;
    const sys::Result result = try_call<&Driver::ModuleGetFunction>(&function, native_, name.c_str());
    if (result != sys::error_not_found)
        check(result, name_of<&Driver::ModuleGetFunction>());
    return result == sys::success;
}

Region ModuleBase::global_region(const std::string& name, std::size_t element_size, bool single) const {
    const ContextGuard guard(*this);
    sys::Deviceptr address = 0;
    std::size_t bytes = 0;
    check_lookup(try_call<&Driver::ModuleGetGlobal_v2>(&address, &bytes, native_, name.c_str()),
                 name_of<&Driver::ModuleGetGlobal_v2>(), "variable", name);
    if (single ? bytes != element_size : bytes % element_size != 0)
        refuse("global", text("{} has {} bytes, which does not suit a type of {}", name, bytes, element_size));
    return foreign_region(MemoryKind::device, as_pointer(address), make_layout(element_size, {bytes / element_size, 1}),
                          anchor_);
}

} // namespace latecu
