#include "libraries/catalog/catalog.hpp"

#include "libraries/cublas/product.hpp"
#include "libraries/cublaslt/product.hpp"
#include "libraries/cufft/product.hpp"
#include "libraries/curand/product.hpp"
#include "libraries/cusolver/product.hpp"
#include "libraries/cusparse/product.hpp"
#include "libraries/nvjitlink/product.hpp"
#include "libraries/nvml/product.hpp"
#include "libraries/nvrtc/product.hpp"

namespace latecu::detail {
namespace {

using namespace products;

constexpr const Product* catalog[] = {&nvml,     &cublas,   &cublaslt, &cufft,    &curand,
                                      &cusparse, &cusolver, &nvrtc,    &nvjitlink};

} // namespace

std::span<const Product* const> all_products() noexcept {
    return catalog;
}

const Product* product_named(std::string_view name) noexcept {
    for (const Product* product : catalog)
        if (name == product->name)
            return product;
    return nullptr;
}

} // namespace latecu::detail
