// PluginPin on Linux: a dlopen() reference to the plugin itself, held while there are pins.
#include "api/core/plugin/at_unload.hpp"
#include "api/core/plugin/pin.hpp"
#include "loader/core/table.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>

#include <cstdint>
#include <ctime>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's and glibc's names
/// The start of the executable or library that contains this code.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

/// Registers a destructor for the calling thread's exit. Until then, the library that contains `inside` stays loaded.
extern "C" [[gnu::weak, gnu::visibility("default")]] int __cxa_thread_atexit_impl(void (*destructor)(void*),
                                                                                  void* argument, void* inside);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace latecu::detail {
namespace {

std::atomic<std::size_t> pin_count{0};
std::atomic<void*> plugin_handle{nullptr};
std::atomic<bool> is_pinned_for_good{false};
std::atomic<pthread_t> releasing_thread{};

constinit thread_local bool has_loaded_plugin = false, has_opened_plugin = false;

[[gnu::constructor(101)]] void note_loading_thread() {
    has_loaded_plugin = true;
}

bool is_in_executable() noexcept {
    return reinterpret_cast<std::uintptr_t>(&__ehdr_start) + __ehdr_start.e_phoff == getauxval(AT_PHDR);
}

void* open_own_plugin() noexcept {
    static constinit std::atomic<const char*> path{nullptr};
    if (Dl_info info{}; path == nullptr && dladdr(&pin_count, &info) != 0)
        path = info.dli_fname;
    return path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

/// If the host has closed the plugin already, a plain dlclose() would unmap the code that calls it. So this thread
/// first pins the plugin until its own exit, and the process's next dlclose() does the unloading.
void* close_own_plugin(void* handle) {
    const auto do_nothing = [](void* /*argument*/) {};
    if (__cxa_thread_atexit_impl(do_nothing, nullptr, &pin_count) == 0)
        dlclose(handle);
    return nullptr;
}

void join_at_unload() {
    PluginPin::wait_for_release();
}

} // namespace

PluginPin::PluginPin() noexcept {
    if (!is_needed())
        return;
    // A thread that comes back with one new stream after another may do so for as long as the plugin is loaded.
    const bool comes_back = !has_loaded_plugin && has_opened_plugin && pin_count == 0;
    is_counted_ = !comes_back && __cxa_thread_atexit_impl != nullptr;
    if (!is_counted_) {
        pin_for_good();
    } else if (pin_count++ == 0) {
        at_unload<join_at_unload>();
        has_opened_plugin = true;
        plugin_handle = open_own_plugin();
    }
}

PluginPin::~PluginPin() {
    if (!is_counted_ || --pin_count != 0 || plugin_handle == nullptr)
        return;
    // Not on this thread: someone may be waiting for its callback while holding the linker's lock.
    pthread_t thread{};
    if (pthread_create(&thread, nullptr, close_own_plugin, plugin_handle) != 0)
        return;
    if (const pthread_t earlier = releasing_thread.exchange(thread); earlier != pthread_t{})
        pthread_detach(earlier);
}

bool PluginPin::is_needed() noexcept {
    return !is_in_executable() && !is_pinned_for_good;
}

bool PluginPin::is_loading_thread() noexcept {
    return has_loaded_plugin;
}

void PluginPin::pin_for_good() noexcept {
    is_pinned_for_good = open_own_plugin() != nullptr;
}

void PluginPin::wait_for_release() noexcept {
    if (releasing_thread.load(std::memory_order_relaxed) == pthread_t{} || forked()) [[likely]]
        return;
    const pthread_t thread = releasing_thread.exchange({});
    if (thread == pthread_t{})
        return;
    // The wait is bounded because the caller may hold the linker's lock itself, in a library's constructor.
    timespec deadline{};
    clock_gettime(CLOCK_REALTIME, &deadline);
    ++deadline.tv_sec;
    if (pthread_timedjoin_np(thread, nullptr, &deadline) != 0)
        pthread_detach(thread);
}

} // namespace latecu::detail
