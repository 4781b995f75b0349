// What latecu needs from an operating system. The sources beside this file supply it for each.
#pragma once

#include <cstddef>
#include <string_view>
#include <thread>

namespace latecu::detail::host {

/// How many processors the process may keep busy, by its affinity and its quota. At least one. Tests give a
/// `root`, under which the system's files are looked for.
std::size_t cpu_allowance(std::string_view root = {});

struct Memory {
    std::size_t total = 0;
    std::size_t available = 0; ///< Without swapping, and counting caches that the system would give up.
};

/// The machine's, or the tightest control group's or job's. `root` is as above.
Memory memory(std::string_view root = {});

/// Starts a thread that may run wherever the process may, and that receives none of the program's signals.
std::thread start_worker(const char* name, void (*run)(void*), void* argument);

/// Untouched memory for pinning: in huge pages if possible, and not inherited by a forked child. Null if there is none.
std::byte* allocate_pages(std::size_t bytes) noexcept;
void free_pages(std::byte* pages, std::size_t bytes) noexcept;

/// With static storage, has a function called just before this copy of latecu leaves the process, by exit or with a
/// plugin. Windows allows neither threads nor CUDA at that point, so there it keeps the plugin loaded instead.
struct AtUnload {
    explicit AtUnload(void (*function)()) noexcept;

    void (*run)();
    const AtUnload* next = nullptr;
};

/// For such a function: whether the process will go on without this copy, rather than exit.
bool is_being_unloaded() noexcept;

} // namespace latecu::detail::host
