#pragma once

#include "libraries/product/product.hpp"

namespace latecu::detail::products {

inline constexpr Edition nvml_editions[] = {
    {0, "libnvidia-ml.so.1", "nvml.dll"},
};

inline constexpr Product nvml{
    .id = ProductId::nvml,
    .name = "nvml",
    .title = "NVML",
    .variable = "LATECU_NVML",
    .symbol = "nvmlInit_v2",
    .version = {"nvmlSystemGetNVMLVersion", VersionQuery::as_text},
    .editions = nvml_editions,
    .places = Places::with_driver,
};

} // namespace latecu::detail::products
