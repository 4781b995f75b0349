#pragma once

#include "libraries/product/product.hpp"

namespace latecu::detail::products {

inline constexpr Edition curand_editions[] = {
    {13, "libcurand.so.10", "curand64_10.dll", {10, 4}, {11}},
    {12, "libcurand.so.10", "curand64_10.dll", {10, 3, 1}, {10, 4}},
};

inline constexpr Product curand{
    .id = ProductId::curand,
    .name = "curand",
    .title = "cuRAND",
    .variable = "LATECU_CURAND",
    .wheel = "curand",
    .symbol = "curandCreateGenerator",
    .version = {"curandGetProperty"},
    .editions = curand_editions,
};

} // namespace latecu::detail::products
