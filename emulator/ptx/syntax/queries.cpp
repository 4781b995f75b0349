// Walks a module's calls and initial values to answer a driver's questions.
#include "queries.hpp"

#include <unordered_set>

namespace latecu::ptx {

Reach reach_of(const Module& module, Index function) {
    // Sets, so that the cost follows what is reached and not the size of the module.
    std::unordered_set<Index> functions, variables;
    Reach reach;
    const auto add = [&](bool is_function, Index index) {
        if ((is_function ? functions : variables).insert(index).second)
            (is_function ? reach.functions : reach.variables).push_back(index);
    };
    add(true, function);
    for (std::size_t f = 0, v = 0; f < reach.functions.size(); ++f) {
        const Function& next = module.functions[reach.functions[f]];
        for (const Index used : next.used_functions)
            add(true, used);
        for (const Index used : next.used_variables)
            add(false, used);
        for (; v < reach.variables.size(); ++v)
            for (const Relocation& relocation : module.variables[reach.variables[v]].relocations)
                add(relocation.is_function, relocation.index);
    }
    return reach;
}

std::uint64_t bytes_in(const Module& module, const Reach& reach, Space space) {
    constexpr std::uint64_t beyond_any_memory = std::uint64_t{1} << 62;
    std::uint64_t end = 0;
    for (const Index index : reach.variables)
        if (const Variable& variable = module.variables[index];
            variable.space == space && variable.linkage != Linkage::external)
            end = std::min(((end + variable.alignment - 1) & ~(variable.alignment - 1)) + variable.size,
                           beyond_any_memory);
    return end;
}

std::uint64_t parameter_bytes(const Module& module, const Function& function) {
    if (function.parameters.empty())
        return 0;
    const Variable& last = module.variables[function.parameters.back()];
    return last.offset + last.size;
}

std::vector<std::string_view> undefined_names(const Module& module) {
    std::vector<std::string_view> names;
    const auto use = [&](bool is_function, Index index) {
        if (is_function) {
            const std::string_view name = module.functions[index].name;
            const bool is_provided = name == "vprintf" || name == "malloc" || name == "free" ||
                                     name == "cudaGraphSetConditional" || name.starts_with("__");
            if (module.functions[index].linkage == Linkage::external && !is_provided)
                names.push_back(name);
        } else if (const Variable& variable = module.variables[index];
                   variable.linkage == Linkage::external && variable.space != Space::shared) {
            names.push_back(variable.name);
        }
    };
    for (const Function& function : module.functions) {
        for (const Index used : function.used_functions)
            use(true, used);
        for (const Index used : function.used_variables)
            use(false, used);
    }
    for (const Variable& variable : module.variables)
        for (const Relocation& relocation : variable.relocations)
            use(relocation.is_function, relocation.index);
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

} // namespace latecu::ptx
