#include "loader/core/kernel_registry.hpp"

#include <utility>

namespace latecu::detail {
namespace {

constinit ForkSafeLock lock;
constinit latecu_kernel_image* newest = nullptr;

void add(latecu_kernel_image* image) noexcept {
    const ForkSafeLock::Guard guard(lock);
    image->next = std::exchange(newest, image);
}

// Images mostly leave in the reverse of the order in which they came, so the walk is short.
void remove(latecu_kernel_image* image) noexcept {
    const ForkSafeLock::Guard guard(lock);
    latecu_kernel_image** link = &newest;
    while (*link != nullptr && *link != image)
        link = &(*link)->next;
    if (*link != nullptr)
        *link = image->next;
}

} // namespace

RegisteredKernels::RegisteredKernels() noexcept : guard_(lock), first_(newest) {}

} // namespace latecu::detail

constinit const latecu_kernel_registry latecu_cpu_kernels{latecu::detail::add, latecu::detail::remove};
