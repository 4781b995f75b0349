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
const Names& names_in(const KernelSource& source, std::optional<Names>& from_driver) {
    const Names& from_image = names_of(source.code);
    return from_image.has_kernels() ? from_image : from_driver.emplace(source.list());
}

FoundKernel describe(const Names& names, const std::string& symbol) {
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

const Names& names_of(const Resource* code) {
    static Immortal<Names> none;
    const auto* const own = dynamic_cast<const HasNames*>(code);
    return own != nullptr ? own->names() : *none;
}

FoundKernel find_kernel(const KernelSource& source, const std::string& name,
                        std::optional<std::span<const ParameterType>> declared) {
    if (!names_of(source.code).has_kernels() && source.get(name))
        return describe(names_of(source.code), name);
    std::optional<Names> from_driver;
    const Names& names = names_in(source, from_driver);
    const std::vector<std::string> matches = names.matches(NameKind::kernel, name);
    const std::string symbol = matches.empty() ? name : choose_overload(name, matches, declared);
    if (!source.get(symbol))
        check_lookup(sys::error_not_found, source.function_of_get, "kernel", name,
                     names.suggestion(NameKind::kernel, name));
    return describe(names, symbol);
}

bool has_kernel(const KernelSource& source, const std::string& name) {
    if (source.get(name))
        return true;
    std::optional<Names> from_driver;
    const std::vector<std::string> matches = names_in(source, from_driver).matches(NameKind::kernel, name);
    return std::any_of(matches.begin(), matches.end(), source.get);
}

} // namespace latecu::detail
