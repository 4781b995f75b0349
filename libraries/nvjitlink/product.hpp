#pragma once

#include "libraries/product/product.hpp"

namespace latecu::detail::products {

inline constexpr Edition nvjitlink_editions[] = {
    {13, "libnvJitLink.so.13", "nvJitLink_130_0.dll", {13}, {14}},
    {12, "libnvJitLink.so.12", "nvJitLink_120_0.dll", {12}, {13}},
};

/// Before CUDA 12.3 it does not tell its version, and every function is named after a release.
inline constexpr Product nvjitlink{
    .id = ProductId::nvjitlink,
    .name = "nvjitlink",
    .title = "nvJitLink",
    .variable = "LATECU_NVJITLINK",
    .wheel = "nvjitlink",
    .version = {"nvJitLinkVersion", VersionQuery::as_pair},
    .editions = nvjitlink_editions,
};

} // namespace latecu::detail::products
