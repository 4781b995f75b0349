// Message formatting for the whole library. It needs only fmt's core header.
#pragma once

// This copy of fmt is cut down, so it has names of its own, which a program's calls to fmt can never be linked to.
// clang-format off
#define FMT_BEGIN_NAMESPACE namespace fmt { inline namespace latecu_copy {
#define FMT_END_NAMESPACE } }
// clang-format on

#include <fmt/core.h>

#include <string>

namespace latecu::detail {

std::string vformat(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format for strings, integers and pointers, with the fields `{}` and `{0}`, and for integers `{:03}`, `{:02x}`
/// and `{:#x}`. Floating point, alignment and the rest are left out for their size.
template <class... Args>
std::string text(fmt::format_string<Args...> pattern, Args&&... arguments) {
    return detail::vformat(pattern, fmt::make_format_args(arguments...));
}

/// A CUDA version as people write it: 13020 is "13.2".
std::string version_text(int cuda_version);

/// A size as people read it: "512 bytes", "1.5 GiB".
std::string size_text(std::size_t bytes);

} // namespace latecu::detail
