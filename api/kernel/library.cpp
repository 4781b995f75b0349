#include <latecu/library.hpp>

#include "api/kernel/jit.hpp"
#include "api/kernel/kernel.hpp"
#include "api/kernel/module.hpp"

namespace latecu {

using namespace detail;

namespace {

JitOptions without_log(JitOptions options) {
    options.log = nullptr;
    return options;
}

/// The driver loads a library into a context when that first needs it, and writes to the JIT logs then.
class LibraryResource final : public Owned<&Driver::LibraryUnload> {
public:
    LibraryResource(const PreparedImage& source, const JitOptions& options)
        : Owned(Anchor{}), image(source.contents()), jit(without_log(options)) {}

    const ImageContents image;
    JitArguments jit;
};

/// Throws for the failure of a call that may have had to load the library, with what explains that.
void check_loading(sys::Result result, const char* function, const Resource* library, ContextRef context = {}) {
    if (result == sys::success) [[likely]]
        return;
    const auto* const own = dynamic_cast<const LibraryResource*>(library);
    if (own == nullptr)
        fail(result, function);
    own->jit.finish(result, function, own->image, context ? context.device() : Device());
}

/// Keeps alive both a context and something that belongs to none.
class InContext final : public Resource {
public:
    InContext(ContextRef context, Resource* library, sys::Module loaded = nullptr) noexcept
        : Resource(Access::anchor(context)), handle(loaded), library_(Shared<>::retain(library)) {}

    const sys::Module handle;

private:
    Shared<> library_;
};

/// The driver tells a kernel's parameters only in a context, so the declared ones are checked at its first use.
class DeclaredKernel final : public KernelResource {
public:
    DeclaredKernel(const LibraryBase& library, std::string kernel_name, std::span<const std::size_t> sizes)
        : KernelResource(Access::anchor(library), std::move(kernel_name)), sizes_(sizes.begin(), sizes.end()) {}

    /// The function's context must be current.
    void check_against(sys::Function function) {
        if (checked_.load(std::memory_order_relaxed))
            return;
        KernelResource({}, function, name).check_sizes(sizes_);
        checked_.store(true, std::memory_order_relaxed);
    }

private:
    const std::vector<std::size_t> sizes_;
    std::atomic<bool> checked_{false};
};

DeclaredKernel& resource_of(const LibraryKernelBase& kernel) {
    return *static_cast<DeclaredKernel*>(Access::anchor(kernel).resource);
}

/// Null if there is no such kernel.
sys::Kernel find_kernel(const LibraryBase& library, const std::string& name) {
    require_usable(library);
    sys::Kernel kernel = nullptr;
    const sys::Result result = try_call<&Driver::LibraryGetKernel>(&kernel, library.native(), name.c_str());
    if (result == sys::error_not_found)
        return nullptr;
    check_loading(result, name_of<&Driver::LibraryGetKernel>(), Access::anchor(library).resource);
    return kernel;
}

} // namespace

Library::Library(Image image, const JitOptions& options) {
    Device().require(Feature::libraries);
    const PreparedImage prepared(image); // The driver takes a copy for later.
    auto library = make_resource<LibraryResource>(prepared, options);
    JitArguments& jit = library->jit;
    sys::Library handle = nullptr;
    const sys::Result result = try_call<&Driver::LibraryLoadData>(&handle, prepared.bytes().data(), jit.names(),
                                                                  jit.values(), jit.count(), nullptr, nullptr, 0U);
    if (result == sys::success)
        library->handle = handle;
    if (options.log != nullptr)
        *options.log = jit.log();
    check_loading(result, name_of<&Driver::LibraryLoadData>(), library.get());
    adopt(*this, std::move(library));
}

Library Library::from_file(const std::string& path, const JitOptions& options) {
    const std::string bytes = read_image_file(path);
    return about(path, [&] { return Library(bytes, options); });
}

LibraryRef LibraryRef::from_native(sys::Library library) {
    Device().require(Feature::libraries);
    if (library == nullptr)
        refuse("from_native", "the library is null", sys::error_invalid_handle);
    LibraryRef reference;
    Access::assign(reference, library, {});
    return reference;
}

bool LibraryBase::has_kernel(const std::string& name) const {
    return find_kernel(*this, name) != nullptr;
}

LibraryModule LibraryBase::in(ContextRef context) const {
    require_usable(*this);
    const ContextGuard guard(context);
    sys::Module handle = nullptr;
    check_loading(try_call<&Driver::LibraryGetModule>(&handle, native_), name_of<&Driver::LibraryGetModule>(),
                  anchor_.resource, context);
    LibraryModule loaded;
    adopt(loaded, make_resource<InContext>(context, anchor_.resource, handle));
    return loaded;
}

void LibraryKernelBase::look_up(const LibraryBase& library, const std::string& name,
                                std::span<const std::size_t> sizes) {
    const sys::Kernel kernel = find_kernel(library, name);
    if (kernel == nullptr)
        check_lookup(sys::error_not_found, name_of<&Driver::LibraryGetKernel>(), "kernel", name);
    Access::assign(*this, kernel, make_resource<DeclaredKernel>(library, name, sizes).into_anchor());
}

KernelRef LibraryKernelBase::ref_in(ContextRef context) const {
    require_usable(*this);
    const ContextGuard guard(context);
    sys::Function function = nullptr;
    check_loading(try_call<&Driver::KernelGetFunction>(&function, native_), name_of<&Driver::KernelGetFunction>(),
                  resource_of(*this).parent(), context);
    resource_of(*this).check_against(function);
    KernelRef reference;
    Access::assign(reference, function, {context.native(), anchor_.resource});
    return reference;
}

AnyKernel LibraryKernelBase::any_in(ContextRef context) const {
    const ContextGuard guard(context);
    const sys::Function function = ref_in(context).native();
    const auto home = make_resource<InContext>(context, anchor_.resource);
    AnyKernel kernel;
    adopt(kernel,
          make_resource<KernelResource>(Anchor{context.native(), home.get()}, function, resource_of(*this).name));
    return kernel;
}

} // namespace latecu
