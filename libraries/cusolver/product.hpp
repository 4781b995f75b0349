#pragma once

#include "libraries/cublas/product.hpp"
#include "libraries/cublaslt/product.hpp"
#include "libraries/cusparse/product.hpp"
#include "libraries/nvjitlink/product.hpp"

namespace latecu::detail::products {

inline constexpr Edition cusolver_editions[] = {
    {13, "libcusolver.so.12", "cusolver64_12.dll", {12}, {13}},
    {12, "libcusolver.so.11", "cusolver64_11.dll", {11, 4, 2}, {12}},
};

inline constexpr const Product* cusolver_needs[] = {&cublaslt, &cublas, &nvjitlink, &cusparse};

inline constexpr Product cusolver{
    .id = ProductId::cusolver,
    .name = "cusolver",
    .title = "cuSOLVER",
    .variable = "LATECU_CUSOLVER",
    .wheel = "cusolver",
    .symbol = "cusolverDnCreate",
    .version = {"cusolverGetProperty"},
    .editions = cusolver_editions,
    .needs = cusolver_needs,
};

} // namespace latecu::detail::products
