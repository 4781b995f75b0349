// Explaining why OpenGL would not share.
#pragma once

#include <latecu/sys/types.hpp>

#include <string_view>

namespace latecu::detail {

/// Throws the Error for a failed registration: that this OpenGL context cannot share at all, or else `requirement`.
[[noreturn]] void fail_registration(sys::Result result, const char* function, std::string_view requirement);

} // namespace latecu::detail
