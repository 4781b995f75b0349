// Message formatting for the whole library. It needs only fmt's core header.
#pragma once

// This copy of fmt has names of its own, so that it and a program's, built with whatever options, are never mixed.
// clang-format off
#define FMT_BEGIN_NAMESPACE namespace fmt { inline namespace latecu_copy {
#define FMT_END_NAMESPACE } }
// clang-format on

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace latecu::detail {

std::string vformat(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, compiled once.
template <class... Args>
std::string text(fmt::format_string<Args...> pattern, Args&&... arguments) {
    return detail::vformat(pattern, fmt::make_format_args(arguments...));
}

/// Text from outside (a path, a variable) made safe for JSON and for one line of a terminal: control characters, and
/// bytes that are not UTF-8, become `\x0a`.
std::string printable(std::string_view raw);

/// A CUDA version as people write it: 13020 is "13.2".
std::string version_text(int cuda_version);

/// A size as people read it: "512 bytes", "1.5 GiB".
std::string size_text(std::size_t bytes);

} // namespace latecu::detail
