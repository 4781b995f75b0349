// Finds a kernel by its symbol or its C++ name, and chooses among overloads.
#include "api/kernel/lookup.hpp"

#include "support/immortal.hpp"

#include <algorithm>

namespace latecu::detail {
namespace {

bool takes(const std::string& symbol, std::span<const ParameterType> declared) {
    const auto written = CppName(demangle(symbol)).parameters;
    return written && std::equal(declared.begin(), declared.end(), written->begin(), written->end(),
                                 [](const ParameterType& ours, const std::string& type) {
                                     const ParameterType theirs = type_named(type);
                                     return ours.value == theirs.value && ours.target == theirs.target;
                                 });
}

std::string choose_overload(const std::string& name, const std::vector<std::string>& overloads,
                            std::optional<std::span<const ParameterType>> declared) {
    const auto suits = [&](const std::string& symbol) { return declared && takes(symbol, *declared); };
    if (overloads.size() == 1)
        return overloads.front();
    if (std::count_if(overloads.begin(), overloads.end(), suits) == 1)
        return *std::find_if(overloads.begin(), overloads.end(), suits);
    std::string list;
    for (const std::string& symbol : overloads)
        list += text("{}{}", list.empty() ? "" : "; ", printable(demangle(symbol)));
    refuse("kernel", text("several are named \"{}\", so give one with its parameters: {}", printable(name), list));
}

/// The image's names or, if they cannot be read, the driver's.
const SymbolTable& best_symbol_table(const KernelSource& source, std::optional<SymbolTable>& from_driver) {
    const SymbolTable& from_image = symbol_table_of(source.code);
    return from_image.has_kernels() ? from_image : from_driver.emplace(source.list());
}

FoundKernel describe(const SymbolTable& names, const std::string& symbol) {
    return {printable(demangle(symbol)), names.parameters_of(symbol)};
}

} // namespace

void check_lookup(sys::Result result, const char* function, const char* what, const std::string& name,
                  std::string_view suggestion) {
    if (result == sys::error_not_found)
        fail(result, function,
             text("The module has no {} named \"{}\". {}", what, printable(name),
                  suggestion.empty() ? "A C++ name is mangled unless it is extern \"C\"." : suggestion));
    check(result, function);
}

const SymbolTable& symbol_table_of(const Resource* code) {
    static Immortal<SymbolTable> none;
    const auto* const own = dynamic_cast<const HasSymbolTable*>(code);
    return own != nullptr ? own->symbol_table() : *none;
}

FoundKernel find_kernel(const KernelSource& source, const std::string& name,
                        std::optional<std::span<const ParameterType>> declared) {
    if (!symbol_table_of(source.code).has_kernels() && source.get(name))
        return describe(symbol_table_of(source.code), name);
    std::optional<SymbolTable> from_driver;
    const SymbolTable& names = best_symbol_table(source, from_driver);
    const std::vector<std::string> matches = names.matches(SymbolKind::kernel, name);
    const std::string symbol = matches.empty() ? name : choose_overload(name, matches, declared);
    if (!source.get(symbol))
        check_lookup(sys::error_not_found, source.getter_name, "kernel", name,
                     names.suggestion(SymbolKind::kernel, name));
    return describe(names, symbol);
}

bool has_kernel(const KernelSource& source, const std::string& name) {
    if (source.get(name))
        return true;
    std::optional<SymbolTable> from_driver;
    const std::vector<std::string> matches = best_symbol_table(source, from_driver).matches(SymbolKind::kernel, name);
    return std::any_of(matches.begin(), matches.end(), source.get);
}

} // namespace latecu::detail
