#pragma once

#include "libraries/product/product.hpp"

namespace latecu::detail::products {

inline constexpr Edition cufft_editions[] = {
    {13, "libcufft.so.12", "cufft64_12.dll", {12}, {13}},
    {12, "libcufft.so.11", "cufft64_11.dll", {11}, {12}},
};

inline constexpr Product cufft{
    .id = ProductId::cufft,
    .name = "cufft",
    .title = "cuFFT",
    .variable = "LATECU_CUFFT",
    .wheel = "cufft",
    .symbol = "cufftCreate",
    .version = {"cufftGetProperty"},
    .editions = cufft_editions,
};

} // namespace latecu::detail::products
