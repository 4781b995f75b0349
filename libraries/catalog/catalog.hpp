// Every product, by name. Nothing here needs the C++ runtime.
#pragma once

#include "libraries/product/product.hpp"

namespace latecu::detail {

std::span<const Product* const> all_products() noexcept;

/// Null for a name that is no product's.
const Product* product_named(std::string_view name) noexcept;

} // namespace latecu::detail
