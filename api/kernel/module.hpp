// Looking things up by name in loaded code.
#pragma once

#include <latecu/sys/types.hpp>

#include <string>

namespace latecu::detail {

/// As check(), with a message that names the `what` ("kernel", "variable") that was not found.
void check_lookup(sys::Result result, const char* function, const char* what, const std::string& name);

} // namespace latecu::detail
