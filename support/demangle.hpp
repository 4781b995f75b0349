// Turns the mangled names of kernels and variables into C++ names.
#pragma once

#include <string>

namespace latecu::detail {

/// "img::blur<float, 3>(float*, int)". A name that is not mangled, or cannot be read, stays as it is.
std::string demangle(const std::string& symbol);

} // namespace latecu::detail
