#pragma once

#include "libraries/product/product.hpp"

namespace latecu::detail::products {

inline constexpr Edition cublaslt_editions[] = {
    {13, "libcublasLt.so.13", "cublasLt64_13.dll", {13}, {14}},
    {12, "libcublasLt.so.12", "cublasLt64_12.dll", {12}, {13}},
};

inline constexpr Product cublaslt{
    .id = ProductId::cublaslt,
    .name = "cublaslt",
    .title = "cuBLASLt",
    .variable = "LATECU_CUBLASLT",
    .wheel = "cublas",
    .symbol = "cublasLtCreate",
    .version = {"cublasLtGetProperty"},
    .editions = cublaslt_editions,
};

} // namespace latecu::detail::products
