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

AnyFunction exported(void* library, const char* name) noexcept {
    return library ? reinterpret_cast<AnyFunction>(os::find_symbol(library, name)) : nullptr;
}

} // namespace

struct Binder {
    static Driver bind(const DriverFacts& found) noexcept {
        static_assert(sizeof(sys::Table) == sys::entry_count * sizeof(AnyFunction));
        Driver bound;
        auto* entries = reinterpret_cast<char*>(static_cast<sys::Table*>(&bound));
        for (std::size_t index = 0; index < sys::entry_count; ++index) {
            AnyFunction function = exported(found.library, entry_name(index));
            bound.present_[index] = function != nullptr;
            if (!function)
                function = fallback_for(entry_name(index), found.library != nullptr);
            std::memcpy(entries + index * sizeof function, &function, sizeof function);
        }
        if (found.chosen) {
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
    {
        const ForkSafeLock::Guard guard(lock);
        search_begun = true;
        options = configured;
        path = {configured_path ? configured_path : ""};
    }
    options.path = path.view();
    return find_driver(options);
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

// Not inlined, or every call of `driver()` would make room on the stack for a table.
[[gnu::noinline]] void load() noexcept {
    const Turns::Turn turn(turns);
    if (loaded.load(std::memory_order_acquire))
        return;
    const DriverFacts found = search();
    // A program may call `Init` through the table, unseen. With no GPU that fails, and the compilers can wait.
    if (found.chosen)
        load_compilers(found, os::gpu_in_sight());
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

AnyFunction resolve(const char* export_name) noexcept {
    const bool have_driver = driver_facts().library != nullptr;
    const AnyFunction function = exported(facts.library, export_name);
    return function ? function : fallback_for(export_name, have_driver);
}

ProbeStatus load_status() noexcept {
    if (driver_facts().disabled != Disabled::no)
        return ProbeStatus::disabled;
    if (facts.chosen)
        return table.version() < oldest_cuda_version ? ProbeStatus::driver_too_old : ProbeStatus::ready;
    const Attempt* obstacle = main_obstacle(facts.attempts);
    if (!obstacle)
        return ProbeStatus::no_driver;
    return obstacle->outcome == Outcome::stub ? ProbeStatus::stub_library : ProbeStatus::unusable_library;
}

void before_init() noexcept {
    if (!driver_facts().chosen || prepared_for_init.load(std::memory_order_acquire))
        return;
    {
        const ForkSafeLock::Guard guard(lock);
        if (!std::exchange(watching_forks, true))
            os::call_in_forked_child([] { is_forked_child.store(true, std::memory_order_relaxed); });
    }
    // Threads that race through here load the same files.
    load_ptx_compiler(facts);
    load_compilers(facts, true);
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
    if (search_begun || options.path.find('\0') != std::string_view::npos)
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
