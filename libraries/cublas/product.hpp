#pragma once

#include "libraries/cublaslt/product.hpp"

namespace latecu::detail::products {

inline constexpr Edition cublas_editions[] = {
    {13, "libcublas.so.13", "cublas64_13.dll", {13}, {14}},
    {12, "libcublas.so.12", "cublas64_12.dll", {12}, {13}},
};

inline constexpr const Product* cublas_needs[] = {&cublaslt};

inline constexpr Product cublas{
    .id = ProductId::cublas,
    .name = "cublas",
    .title = "cuBLAS",
    .variable = "LATECU_CUBLAS",
    .wheel = "cublas",
    .symbol = "cublasCreate_v2",
    .version = {"cublasGetProperty"},
    .editions = cublas_editions,
    .needs = cublas_needs,
};

} // namespace latecu::detail::products
