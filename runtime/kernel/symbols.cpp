#include "runtime/kernel/symbols.hpp"

#include "support/image/code_object.hpp"
#include "support/immortal.hpp"

#include <latecu/detail/kernel_registration.hpp>
#include <latecu/detail/publish.hpp>

#include <forward_list>
#include <mutex>
#include <set>
#include <unordered_map>

namespace latecu::runtime {
namespace {

/// What nvcc and clang put around a fatbin.
struct FatbinWrapper {
    std::uint32_t magic, version;
    const void* fatbin;
    /// With -rdc=true the version is 2, and these are the relocatable fatbins that were linked, up to a null.
    const void* const* parts;
};

/// Symbols by host address, and loaded kernels and managed variables by the driver's handle and address too.
/// A template's stub may be registered by several translation units, and any of them will do.
class SymbolTable {
public:
    void add(const void* key, Symbol& symbol) {
        const std::lock_guard lock(mutex_);
        symbols_.emplace(key, &symbol);
        keys_.emplace(&symbol.fatbin, key);
    }

    void remove(Fatbin& fatbin) {
        const std::lock_guard no_visit(removal_mutex_), lock(mutex_);
        for (auto [key, last_key] = keys_.equal_range(&fatbin); key != last_key; ++key)
            for (auto [entry, last] = symbols_.equal_range(key->second); entry != last;)
                entry = &entry->second->fatbin == &fatbin ? symbols_.erase(entry) : std::next(entry);
        keys_.erase(&fatbin);
        // A plugin's table goes with the plugin, but is never destroyed.
        if (keys_.empty())
            keys_ = decltype(keys_)(), symbols_ = decltype(symbols_)();
    }

    Symbol* find(const void* key) {
        const std::lock_guard lock(mutex_);
        const auto found = symbols_.find(key);
        return found != symbols_.end() ? found->second : nullptr;
    }

    /// None of them can be removed meanwhile, but symbols can be added and found.
    template <class Visit>
    void for_each_fatbin(Visit visit) {
        const std::lock_guard no_removal(removal_mutex_);
        std::set<Fatbin*> all;
        for (const std::lock_guard lock(mutex_); const auto& [fatbin, key] : keys_)
            all.insert(fatbin);
        for (Fatbin* const fatbin : all)
            visit(*fatbin);
    }

private:
    std::mutex removal_mutex_;
    std::mutex mutex_;
    std::unordered_multimap<const void*, Symbol*> symbols_;
    std::unordered_multimap<Fatbin*, const void*> keys_;
};

constinit std::atomic<std::uint64_t> removed_fatbins = 0;

SymbolTable& table() {
    static detail::Immortal<SymbolTable> symbols;
    return *symbols;
}

/// Null unless the address is a registered kernel's stub. A thread remembers its latest, so that launches take no lock.
sys::Kernel find_kernel(const void* stub) {
    struct Remembered {
        const void* stub;
        sys::Kernel kernel;
        std::uint64_t removals;
    };
    constexpr size_t count = 61; // A prime, since stubs are aligned.
    constinit thread_local Remembered latest[count]{};

    Remembered& remembered = latest[twin<std::uintptr_t>(stub) % count];
    const std::uint64_t removals = removed_fatbins.load(std::memory_order_acquire);
    if (remembered.stub == stub && remembered.removals == removals) [[likely]]
        return remembered.kernel;
    Symbol* const symbol = table().find(stub);
    if (symbol == nullptr || symbol->kind != Symbol::Kind::kernel || symbol->host_address != stub)
        return nullptr;
    remembered = {stub, symbol->kernel(), removals};
    return remembered.kernel;
}

struct Variable {
    sys::Deviceptr address = 0;
    size_t bytes = 0;
};

Variable variable_of(const void* host_address) {
    Symbol* const symbol = table().find(host_address);
    require(symbol != nullptr && symbol->kind != Symbol::Kind::kernel, cudaErrorInvalidSymbol);
    Variable variable;
    const auto look_up =
        symbol->kind == Symbol::Kind::variable ? &Driver::LibraryGetGlobal : &Driver::LibraryGetManaged;
    const cudaError_t code =
        try_call(look_up, &variable.address, &variable.bytes, symbol->fatbin.library(), symbol->name);
    check(code == cudaErrorSymbolNotFound ? cudaErrorInvalidSymbol : code);
    return variable;
}

} // namespace

sys::Kernel Symbol::kernel() {
    if (const sys::Kernel loaded = loaded_kernel.load(std::memory_order_acquire)) [[likely]]
        return loaded;
    const sys::Kernel loaded = get(&Driver::LibraryGetKernel, fatbin.library(), name);
    if (loaded_kernel.exchange(loaded) == nullptr)
        table().add(loaded, *this);
    return loaded;
}

/// Shows latecu::cpu the code, so that it can pass over a GPU that runs none of it.
struct Fatbin::Images {
    explicit Images(const FatbinWrapper& wrapper) {
        add(wrapper.fatbin);
        for (const void* const* part = wrapper.parts; wrapper.version == 2 && *part != nullptr; ++part)
            add(*part);
    }

    void add(const void* start) {
        const std::string_view bytes = detail::image_at(start);
        registrations.emplace_front(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    }

    std::forward_list<detail::KernelRegistration> registrations;
};

Fatbin::Fatbin(const void* wrapper) : wrapper_(wrapper) {}

Fatbin::~Fatbin() {
    table().remove(*this);
    ++removed_fatbins;
    // At exit the driver may have shut down, and then says so harmlessly.
    if (library_ != nullptr)
        driver().LibraryUnload(library_);
}

void Fatbin::add(Symbol::Kind kind, const void* host_address, const char* name) {
    if (kind == Symbol::Kind::kernel && !images_)
        images_ = std::make_unique<Images>(*static_cast<const FatbinWrapper*>(wrapper_));
    table().add(host_address, symbols_.emplace_back(*this, kind, host_address, name));
}

sys::Library Fatbin::library() {
    if (const sys::Library loaded = library_.load(std::memory_order_acquire))
        return loaded;
    // A program asks for eager loading so that no later launch has to wait for a kernel that is running.
    if (get(&Driver::ModuleGetLoadingMode) == sys::module_eager_loading) {
        table().for_each_fatbin([](Fatbin& each) {
            try {
                each.load();
            } catch (const Failure&) { // Its own first use says so.
            }
        });
    }
    return load();
}

sys::Library Fatbin::load() {
    if (const sys::Library loaded = library_.load(std::memory_order_acquire))
        return loaded;
    // This spares the driver a copy.
    sys::LibraryOption option = sys::library_binary_is_preserved;
    void* value = twin<void*>(1);
    const sys::Library loaded = get(&Driver::LibraryLoadData, wrapper_, nullptr, nullptr, 0, &option, &value, 1);
    return detail::publish(library_, loaded, driver().LibraryUnload);
}

void Fatbin::bind_managed_variables() {
    for (Symbol& symbol : symbols_) {
        if (symbol.kind != Symbol::Kind::managed_variable)
            continue;
        void* const address = twin<void*>(variable_of(symbol.host_address).address);
        // From now on the host's code takes the variable's own address when it names the symbol.
        if (std::atomic_ref(*twin<void**>(symbol.host_address)).exchange(address) != address)
            table().add(address, symbol);
    }
}

sys::Kernel registered_kernel(const void* stub) {
    const sys::Kernel kernel = find_kernel(stub);
    require(kernel != nullptr, cudaErrorInvalidDeviceFunction);
    return kernel;
}

sys::Kernel kernel_of(const void* function) {
    require(function != nullptr, cudaErrorInvalidDeviceFunction);
    const sys::Kernel kernel = find_kernel(function);
    return kernel != nullptr ? kernel : twin<sys::Kernel>(function);
}

sys::Function function_of(const void* function) {
    return get(&Driver::KernelGetFunction, kernel_of(function));
}

sys::Function any_function_of(const void* function) {
    const sys::Kernel kernel = kernel_of(function);
    sys::Function loaded = nullptr;
    const cudaError_t code = try_call(&Driver::KernelGetFunction, &loaded, kernel);
    if (code == cudaErrorInvalidResourceHandle)
        return twin<sys::Function>(function);
    check(code);
    return loaded;
}

const void* stub_of(sys::Kernel kernel) {
    const Symbol* const symbol = table().find(kernel);
    return symbol != nullptr ? symbol->host_address : kernel;
}

void* variable_address(const void* symbol, size_t offset, size_t bytes) {
    const Variable variable = variable_of(symbol);
    require(offset <= variable.bytes && bytes <= variable.bytes - offset);
    return twin<void*>(variable.address + offset);
}

void cudaGetSymbolAddress(void** address, const void* symbol) {
    required(address) = variable_address(symbol, 0, 0);
}

void cudaGetSymbolSize(size_t* bytes, const void* symbol) {
    required(bytes) = variable_of(symbol).bytes;
}

} // namespace latecu::runtime
