// Looking things up by name in loaded code.
#pragma once

#include "api/core/resource.hpp"
#include "api/kernel/symbol_table.hpp"

#include <functional>

namespace latecu::detail {

/// As check(), with a message that names the `what` ("kernel", "variable") that was not found.
void check_lookup(sys::Result result, const char* function, const char* what, const std::string& name,
                  std::string_view suggestion = {});

/// The symbol table of a module's or a library's resource. It is empty for borrowed code.
const SymbolTable& symbol_table_of(const Resource* code);

/// How to get and list the kernels of a module or of a library, whose driver functions differ.
struct KernelSource {
    const Resource* code;
    /// Gets the kernel with this symbol, or returns false.
    std::function<bool(const std::string& symbol)> get;
    const char* getter_name;
    /// The symbols of all, if the driver can tell them. It is asked only where the image does not.
    std::function<std::vector<std::string>()> list;
};

struct FoundKernel {
    /// For messages.
    std::string name;
    /// Their types, as far as the image records them.
    std::vector<Scalar> parameters;
};

/// Gets a kernel by its symbol or its C++ name. Among overloads it takes the one with the declared parameters.
/// The error for a miss has the nearest names.
FoundKernel find_kernel(const KernelSource& source, const std::string& name,
                        std::optional<std::span<const ParameterType>> declared);

bool has_kernel(const KernelSource& source, const std::string& name);

/// For KernelSource::list. It takes CUDA 12.4.
template <class Handle, auto get_count, auto enumerate, auto get_name, class Code>
std::vector<std::string> list_kernels(Code code) {
    unsigned count = 0;
    if (try_call<get_count>(&count, code) != sys::success || count == 0)
        return {};
    std::vector<Handle> kernels(count);
    call<enumerate>(kernels.data(), count, code);
    std::vector<std::string> symbols;
    symbols.reserve(count);
    for (const Handle kernel : kernels)
        symbols.emplace_back(ask<const char*, get_name>(kernel));
    return symbols;
}

} // namespace latecu::detail
