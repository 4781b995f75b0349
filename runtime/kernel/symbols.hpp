// The kernels and variables that a program's compiler registered, found by the addresses that stand for them on the
// host.
//
// Each translation unit registers a fatbin before main, which touches no driver. The first use of one of its symbols
// loads it as a library. The driver then loads that into each context that needs it, and again after a reset.
#pragma once

#include "runtime/core/failure.hpp"

#include <atomic>
#include <deque>
#include <memory>

namespace latecu::runtime {

class Fatbin;

struct Symbol {
    enum class Kind { kernel, variable, managed_variable };

    Symbol(Fatbin& owner, Kind what, const void* address, const char* device_name)
        : fatbin(owner), kind(what), host_address(address), name(device_name) {}

    Fatbin& fatbin;
    const Kind kind;
    /// A kernel's stub or a variable's shadow. For a managed variable, the pointer through which the host reaches it.
    const void* const host_address;
    const char* const name;
    std::atomic<sys::Kernel> loaded_kernel = nullptr;

    sys::Kernel kernel();
};

class Fatbin {
public:
    /// `wrapper` is what the compiler made, and must outlive this.
    explicit Fatbin(const void* wrapper);
    Fatbin(const Fatbin&) = delete;
    Fatbin& operator=(const Fatbin&) = delete;
    ~Fatbin();

    void add(Symbol::Kind kind, const void* host_address, const char* name);

    sys::Library library();

    /// Points the host's code at the managed variables.
    void bind_managed_variables();

private:
    struct Images;

    sys::Library load();

    const void* wrapper_;
    std::unique_ptr<Images> images_; ///< Null unless it has a kernel.
    std::deque<Symbol> symbols_;
    std::atomic<sys::Library> library_ = nullptr;
};

/// The kernel that a stub stands for. Anything else fails.
sys::Kernel registered_kernel(const void* stub);

/// The kernel that an argument names: a registered one, or a cudaKernel_t or cudaFunction_t, which is not checked.
sys::Kernel kernel_of(const void* function);

/// The same kernel in the current context.
sys::Function function_of(const void* function);

/// The same, where the argument may be a cudaFunction_t already.
sys::Function any_function_of(const void* function);

/// The stub of a registered kernel that has been loaded, or else the kernel itself.
const void* stub_of(sys::Kernel kernel);

/// The address in the current context of `bytes` at `offset` in a registered variable.
void* variable_address(const void* symbol, size_t offset, size_t bytes);

} // namespace latecu::runtime
