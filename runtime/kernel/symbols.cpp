#include "runtime/kernel/symbols.hpp"

#include "support/image/code_object.hpp"
#include "support/immortal.hpp"

#include <latecu/detail/kernel_registration.hpp>
#include <latecu/detail/publish.hpp>

#include <forward_list>
#include <mutex>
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

    void remove(const Fatbin& fatbin) {
        const std::lock_guard lock(mutex_);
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

private:
    std::mutex mutex_;
    std::unordered_multimap<const void*, Symbol*> symbols_;
    std::unordered_multimap<const Fatbin*, const void*> keys_;
};

SymbolTable& table() {
    static detail::Immortal<SymbolTable> symbols;
    return *symbols;
}

struct Variable {
    sys::Deviceptr address = 0;
    size_t bytes = 0;
};

Variable variable_of(const void* host_address) {
    Symbol* const symbol = find_symbol(host_address);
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

Fatbin::Fatbin(const void* wrapper)
    : wrapper_(wrapper), images_(std::make_unique<Images>(*static_cast<const FatbinWrapper*>(wrapper))) {}

Fatbin::~Fatbin() {
    table().remove(*this);
    // At exit the driver may have shut down, and then says so harmlessly.
    if (library_ != nullptr)
        driver().LibraryUnload(library_);
}

void Fatbin::add(Symbol::Kind kind, const void* host_address, const char* name) {
    table().add(host_address, symbols_.emplace_back(*this, kind, host_address, name));
}

sys::Library Fatbin::library() {
    if (const sys::Library loaded = library_.load(std::memory_order_acquire))
        return loaded;
    const sys::Library loaded = get(&Driver::LibraryLoadData, wrapper_, nullptr, nullptr, 0, nullptr, nullptr, 0);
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

Symbol* find_symbol(const void* host_address) {
    return table().find(host_address);
}

sys::Kernel kernel_of(const void* function) {
    Symbol* const symbol = find_symbol(function);
    require(function != nullptr && (symbol == nullptr || symbol->kind == Symbol::Kind::kernel),
            cudaErrorInvalidDeviceFunction);
    return symbol != nullptr ? symbol->kernel() : twin<sys::Kernel>(function);
}

sys::Function function_of(const void* function) {
    return get(&Driver::KernelGetFunction, kernel_of(function));
}

const void* stub_of(sys::Kernel kernel) {
    const Symbol* const symbol = find_symbol(kernel);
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
