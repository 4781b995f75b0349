#pragma once

#include "libraries/product/product.hpp"

namespace latecu::detail::products {

inline constexpr Edition nvrtc_editions[] = {
    {13, "libnvrtc.so.13", "nvrtc64_130_0.dll", {13}, {14}},
    {12, "libnvrtc.so.12", "nvrtc64_120_0.dll", {12}, {13}},
};

/// NVRTC opens its other half by bare name when it first compiles, which fails in a folder off the library path.
/// Loading it now makes that name known.
bool load_nvrtc_builtins(Attempt& attempt, Version version) noexcept;

inline constexpr Product nvrtc{
    .id = ProductId::nvrtc,
    .name = "nvrtc",
    .title = "NVRTC",
    .variable = "LATECU_NVRTC",
    .wheel = "cuda_nvrtc",
    .symbol = "nvrtcCreateProgram",
    .version = {"nvrtcVersion", VersionQuery::as_pair},
    .editions = nvrtc_editions,
    .complete = load_nvrtc_builtins,
};

} // namespace latecu::detail::products
