// host.hpp for systems that NVIDIA makes no CUDA driver for, where standard C++ and POSIX are enough.
#include "support/host/host.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace latecu::detail::host {

std::size_t cpu_allowance(std::string_view /*root*/) {
    return std::max(std::thread::hardware_concurrency(), 1U);
}

Memory memory(std::string_view /*root*/) {
    const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    return {installed, installed};
}

std::thread start_worker(const char* /*name*/, void (*run)(void*), void* argument) {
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

bool is_being_unloaded() noexcept {
    return false;
}

} // namespace latecu::detail::host
