// Formats traced calls and their arguments as text, for the log and the timeline.
#pragma once

#include <latecu/sys/types.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace latecu::detail {

/// In double quotes, with every byte outside printable ASCII as \xNN: safe on a terminal. For text that is
/// printable ASCII already, the result is also a JSON string.
std::string quoted(std::string_view text);

/// "CUDA_ERROR_NOT_READY", or the number if the code has no name.
std::string result_text(sys::Result result);

/// Nanoseconds as microseconds, to three places.
std::string microseconds(std::int64_t nanoseconds);

/// One line on standard error, in one write so that lines of several processes do not mix.
void print_line(std::string_view line);

} // namespace latecu::detail
