// C++ names, as compilers mangle them and as people write them.
#pragma once

#include "support/demangle.hpp"

#include <latecu/detail/parameter.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace latecu::detail {

/// The symbol of a variable that is named by namespaces alone: "_ZN3img5tableE". Any other name stays as it is.
std::string mangle_variable(std::string_view name);

/// A name in the one spelling that all of its spellings share, whatever their spaces, their order of `const`, their
/// words for integers (`unsigned`, `std::uint32_t`) and their suffixes on numbers.
struct CppName {
    explicit CppName(std::string_view written);

    /// With no namespace and no template arguments.
    std::string_view base() const;

    std::string name;
    /// Missing where the name has no list.
    std::optional<std::vector<std::string>> parameters;
};

/// What one of a CppName's parameters is. The size is left at zero.
ParameterType type_named(std::string_view parameter);

} // namespace latecu::detail
