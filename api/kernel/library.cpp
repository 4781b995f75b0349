// Library: code that belongs to no context, and its kernels in each.
#include <latecu/library.hpp>

#include "api/kernel/jit.hpp"
#include "api/kernel/kernel.hpp"
#include "api/kernel/lookup.hpp"

namespace latecu {

using namespace detail;

namespace {

JitOptions without_log(JitOptions options) {
    options.log = nullptr;
    return options;
}

/// The driver loads a library into a context when that first needs it, and writes to the JIT logs then.
class LibraryResource final : public Owned<&Driver::LibraryUnload>, public HasSymbolTable {
public:
    LibraryResource(const PreparedImage& source, const JitOptions& options)
        : Owned(Anchor{}), image(source.contents()), jit(without_log(options)), symbol_table_(source.code()) {}

    const SymbolTable& symbol_table() const noexcept override { return symbol_table_; }

    const ImageInfo image;
    JitArguments jit;

private:
    SymbolTable symbol_table_;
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
class LibraryInContext final : public Resource, public HasSymbolTable {
public:
    LibraryInContext(ContextRef context, Resource* library, sys::Module loaded = nullptr) noexcept
        : Resource(Access::anchor(context)), handle(loaded), library_(Retained<>::retain(library)) {}

    const SymbolTable& symbol_table() const noexcept override { return symbol_table_of(library_.get()); }

    const sys::Module handle;

private:
    Retained<> library_;
};

/// The driver tells a kernel's parameters only in a context, so the declared ones are checked at its first use.
class DeclaredKernel final : public KernelResource {
public:
    DeclaredKernel(const LibraryBase& library, FoundKernel found, std::span<const ParameterType> declared)
        : KernelResource(Access::anchor(library), std::move(found.name), std::move(found.parameters)),
          declared_(declared.begin(), declared.end()) {}

    /// The function's context must be current.
    void check_against(sys::Function function) {
        if (checked_.load(std::memory_order_relaxed))
            return;
        KernelResource({}, function, name).check_sizes(declared_);
        checked_.store(true, std::memory_order_relaxed);
    }

private:
    const std::vector<ParameterType> declared_;
    std::atomic<bool> checked_{false};
};

DeclaredKernel& resource_of(const LibraryKernelBase& kernel) {
    return *static_cast<DeclaredKernel*>(Access::anchor(kernel).resource);
}

KernelSource kernels_of(const LibraryBase& library, sys::Kernel& found) {
    require_usable(library);
    const char* const function = name_of<&Driver::LibraryGetKernel>();
    const auto get = [&library, &found, function](const std::string& symbol) {
        const sys::Result result = try_call<&Driver::LibraryGetKernel>(&found, library.native(), symbol.c_str());
        if (result != sys::error_not_found)
            check_loading(result, function, Access::anchor(library).resource);
        return result == sys::success;
    };
    return {Access::anchor(library).resource, get, function, [&library] {
                return list_kernels<sys::Kernel, &Driver::LibraryGetKernelCount, &Driver::LibraryEnumerateKernels,
                                    &Driver::KernelGetName>(library.native());
            }};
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
    return with_name_in_errors(path, [&] { return Library(bytes, options); });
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
    sys::Kernel kernel = nullptr;
    return detail::has_kernel(kernels_of(*this, kernel), name);
}

LibraryModule LibraryBase::in(ContextRef context) const {
    require_usable(*this);
    const ContextGuard guard(context);
    sys::Module handle = nullptr;
    check_loading(try_call<&Driver::LibraryGetModule>(&handle, native_), name_of<&Driver::LibraryGetModule>(),
                  anchor_.resource, context);
    LibraryModule loaded;
    adopt(loaded, make_resource<LibraryInContext>(context, anchor_.resource, handle));
    return loaded;
}

void LibraryKernelBase::look_up(const LibraryBase& library, const std::string& name,
                                std::span<const ParameterType> declared) {
    sys::Kernel kernel = nullptr;
    auto resource =
        make_resource<DeclaredKernel>(library, find_kernel(kernels_of(library, kernel), name, declared), declared);
    resource->check_numbers(declared);
    Access::assign(*this, kernel, std::move(resource).into_anchor());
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
    const auto home = make_resource<LibraryInContext>(context, anchor_.resource);
    AnyKernel kernel;
    adopt(kernel, make_resource<KernelResource>(Anchor{context.native(), home.get()}, function, resource_of(*this).name,
                                                resource_of(*this).scalars));
    return kernel;
}

} // namespace latecu
