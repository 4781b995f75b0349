#include "support/demangle.hpp"

#include "support/take.hpp"

#include <cstdlib>
#include <memory>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace latecu::detail {

std::string demangle(const std::string& symbol) {
#if __has_include(<cxxabi.h>)
    if (symbol.starts_with("_Z")) {
        const std::unique_ptr<char, void (*)(void*)> name(
            abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
        std::string_view readable = name ? name.get() : symbol.c_str();
        take_prefix(readable, "void ");
        return std::string(readable);
    }
#endif
    return symbol;
}

} // namespace latecu::detail
