// For systems that NVIDIA makes no CUDA driver for, where standard C++ is enough.
#include "support/host/host.hpp"

#include <algorithm>
#include <cstdlib>

namespace latecu::detail::host {

std::size_t cpu_allowance(std::string_view /*root*/) {
    return std::max(std::thread::hardware_concurrency(), 1U);
}

std::thread start_worker(void (*run)(void*), void* argument) {
    return std::thread(run, argument);
}

std::byte* allocate_pages(std::size_t bytes) noexcept {
    constexpr std::size_t largest_page = 65536;
    return static_cast<std::byte*>(std::aligned_alloc(largest_page, bytes));
}

void free_pages(std::byte* pages, std::size_t /*bytes*/) noexcept {
    std::free(pages);
}

AtUnload::AtUnload(void (*function)()) noexcept : run(function) {
    std::atexit(function);
}

} // namespace latecu::detail::host
