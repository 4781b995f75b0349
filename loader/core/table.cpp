// All the state here is constant-initialised and has no destructor, so it works before `main` and during exit.
#include "loader/core/table.hpp"

#include "loader/core/entries.hpp"
#include "loader/core/fallbacks.hpp"
#include "loader/core/find_driver.hpp"
#include "loader/core/jit_compilers.hpp"
#include "loader/core/lock.hpp"

#include <latecu/detail/turn.hpp>

#include <cstring>

namespace latecu::detail {

constinit Driver table;
constinit std::atomic<bool> is_forked_child = false;

namespace {

constinit ForkSafeLock lock;
constinit Turns turns;
constinit std::atomic<bool> loaded = false;
constinit std::atomic<bool> prepared_for_init = false;

// Guarded by the lock. The options do not change once a search has begun, nor the facts once they are loaded.
constinit DriverFacts facts;
constinit DriverOptions configured;
constinit char* configured_path = nullptr; ///< Owns the text of `configured.path`.
constinit bool search_begun = false;
constinit bool watching_forks = false;
constinit TableHook watcher = nullptr;
constinit Finder finder_with_cpu = nullptr;

AnyFunction exported(const DriverFacts& found, const char* name) noexcept {
    if (found.cpu)
        return found.cpu->find(name);
    return found.library ? reinterpret_cast<AnyFunction>(os::find_symbol(found.library, name)) : nullptr;
}

AnyFunction missing(const DriverFacts& found, const char* name) noexcept {
    return fallback_for(name, found.library || found.cpu);
}

bool can_configure(CpuUse cpu) noexcept {
    return !search_begun && (cpu != CpuUse::always || finder_with_cpu);
}

} // namespace

struct Binder {
    static Driver bind(const DriverFacts& found) noexcept {
        static_assert(sizeof(sys::Table) == sys::entry_count * sizeof(AnyFunction));
        Driver bound;
        auto* entries = reinterpret_cast<char*>(static_cast<sys::Table*>(&bound));
        for (std::size_t index = 0; index < sys::entry_count; ++index) {
            AnyFunction function = exported(found, entry_name(index));
            bound.present_[index] = function != nullptr;
            if (!function)
                function = missing(found, entry_name(index));
            std::memcpy(entries + index * sizeof function, &function, sizeof function);
        }
        if (found.cpu) {
            bound.version_ = found.cpu->cuda_version;
            bound.is_cpu_ = true;
        } else if (found.chosen) {
            bound.path_ = found.chosen->path.c_str();
            bound.version_ = found.chosen->version;
        }
        return bound;
    }
};

namespace {

/// Searches with the options, which are final from here on.
DriverFacts search() noexcept {
    DriverOptions options;
    String path;
    Finder find = nullptr;
    {
        const ForkSafeLock::Guard guard(lock);
        search_begun = true;
        options = configured;
        find = finder_with_cpu ? finder_with_cpu : find_driver;
        path = {configured_path ? configured_path : ""};
    }
    options.path = path.view();
    return find(options);
}

/// False if another thread was first.
bool publish(const DriverFacts& found, const Driver& bound) noexcept {
    const ForkSafeLock::Guard guard(lock);
    if (loaded.load(std::memory_order_relaxed))
        return false;
    facts = found;
    table = bound;
    std::free(std::exchange(configured_path, nullptr));
    if (watcher)
        watcher(table);
    loaded.store(true, std::memory_order_release);
    return true;
}

void watch_forks() noexcept {
    const ForkSafeLock::Guard guard(lock);
    if (!std::exchange(watching_forks, true))
        os::call_in_forked_child([] { is_forked_child.store(true, std::memory_order_relaxed); });
}

// Not inlined, or every call of `driver()` would make room on the stack for a table.
[[gnu::noinline]] void load() noexcept {
    const Turns::Turn turn(turns);
    if (loaded.load(std::memory_order_acquire))
        return;
    const DriverFacts found = search();
    // A program may call `Init` through the table, unseen. With no GPU that fails, and the compilers can wait.
    if (found.chosen && !found.started)
        load_compilers(found, os::gpu_in_sight());
    if (found.started && !found.cpu)
        watch_forks();
    if (publish(found, Binder::bind(found)))
        return;
    const Attempts unwanted(found.attempts);
    if (found.library)
        os::close_library(found.library);
}

} // namespace

bool watch_table(TableHook hook) noexcept {
    const ForkSafeLock::Guard guard(lock);
    if (watcher)
        return false;
    watcher = hook;
    if (loaded.load(std::memory_order_relaxed))
        hook(table);
    return true;
}

const DriverFacts& driver_facts() noexcept {
    driver();
    return facts;
}

void offer_cpu_device(Finder finder) noexcept {
    const ForkSafeLock::Guard guard(lock);
    if (!finder_with_cpu)
        finder_with_cpu = finder;
}

bool configure_cpu(CpuUse use) noexcept {
    const ForkSafeLock::Guard guard(lock);
    if (!can_configure(use))
        return false;
    configured.cpu = use;
    return true;
}

AnyFunction resolve(const char* export_name) noexcept {
    const AnyFunction function = exported(driver_facts(), export_name);
    return function ? function : missing(facts, export_name);
}

ProbeStatus load_status() noexcept {
    return driver_facts().cpu ? ProbeStatus::ready : facts.gpu_load_status();
}

void before_init() noexcept {
    if ((!driver_facts().chosen && !facts.cpu) || prepared_for_init.load(std::memory_order_acquire))
        return;
    watch_forks();
    if (!facts.cpu)
        load_compilers_for_init(facts); // Threads that race through here load the same files.
    prepared_for_init.store(true, std::memory_order_release);
}

bool driver_started() noexcept {
    return prepared_for_init.load(std::memory_order_acquire) && !forked();
}

} // namespace latecu::detail

namespace latecu {

const Driver& driver() noexcept {
    if (!detail::loaded.load(std::memory_order_acquire)) [[unlikely]]
        detail::load();
    return detail::table;
}

bool Driver::has(std::string_view export_name) const noexcept {
    for (std::size_t index = 0; index < sys::entry_count; ++index)
        if (export_name == detail::entry_name(index))
            return present_[index];
    return false;
}

bool configure_driver(const DriverOptions& options) noexcept {
    using namespace detail;
    const ForkSafeLock::Guard guard(lock);
    if (!can_configure(options.cpu) || options.path.find('\0') != std::string_view::npos)
        return false;
    char* path = nullptr;
    // Made absolute now, since the working directory may have changed by first use.
    if (!options.path.empty() && !(path = os::absolute(String{options.path}.c_str()).release()))
        return false;
    std::free(std::exchange(configured_path, path));
    configured = options;
    configured.path = path ? path : "";
    return true;
}

} // namespace latecu
