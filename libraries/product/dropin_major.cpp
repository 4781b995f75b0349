#include "libraries/product/dropin_major.hpp"

#include <atomic>

namespace latecu::detail {
namespace {

constinit std::atomic<int> majors[static_cast<std::size_t>(ProductId::count)] = {};

} // namespace

void note_dropin(const Product& product, int cuda_major) noexcept {
    majors[static_cast<std::size_t>(product.id)] = cuda_major;
}

int dropin_major(const Product& product) noexcept {
    return majors[static_cast<std::size_t>(product.id)];
}

} // namespace latecu::detail
