// What the graphics APIs share.
#pragma once

#include <latecu/graphics.hpp>

namespace latecu::detail {

/// The flags for registering and for mapping, which have the same values.
unsigned access_flags(GraphicsAccess access) noexcept;

/// As check(), with what the user can do about a failure to map or unmap.
void check_mapping(sys::Result result, const char* function);

} // namespace latecu::detail
