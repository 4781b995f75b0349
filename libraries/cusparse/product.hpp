#pragma once

#include "libraries/nvjitlink/product.hpp"

namespace latecu::detail::products {

inline constexpr Edition cusparse_editions[] = {
    {13, "libcusparse.so.12", "cusparse64_12.dll", {12, 6}, {13}},
    {12, "libcusparse.so.12", "cusparse64_12.dll", {12}, {12, 6}},
    {11, "libcusparse.so.11", "cusparse64_11.dll", {11}, {12}},
};

inline constexpr const Product* cusparse_needs[] = {&nvjitlink};

inline constexpr Product cusparse{
    .id = ProductId::cusparse,
    .name = "cusparse",
    .title = "cuSPARSE",
    .variable = "LATECU_CUSPARSE",
    .wheel = "cusparse",
    .symbol = "cusparseCreate",
    .version = {"cusparseGetProperty"},
    .editions = cusparse_editions,
    .needs = cusparse_needs,
};

} // namespace latecu::detail::products
