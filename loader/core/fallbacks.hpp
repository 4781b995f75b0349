// The functions that fill the table's entries where the driver has none, so that no entry is null.
#pragma once

#include "loader/core/table.hpp"

namespace latecu::detail {

/// The function that takes the place of an export, with or without a driver loaded.
AnyFunction fallback_for(std::string_view export_name, bool have_driver) noexcept;

} // namespace latecu::detail
