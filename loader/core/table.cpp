// All the state here is constant-initialised and has no destructor, so it works before `main` and during exit.
#include "loader/core/table.hpp"

#include "loader/core/entries.hpp"
#include "loader/core/fallbacks.hpp"
#include "loader/core/find_driver.hpp"
#include "loader/core/jit_compilers.hpp"
#include "loader/core/lock.hpp"

#include <cstring>

namespace latecu::detail {

constinit Driver table;
constinit std::atomic<bool> is_forked_child = false;

namespace {

constinit ForkSafeLock lock;
constinit std::atomic<bool> loaded = false;

// Guarded by the lock.
constinit DriverFacts facts;
constinit DriverOptions configured;
constinit char* configured_path = nullptr; ///< Owns the text of `configured.path`.
constinit bool prepared_for_init = false;
constinit TableHook watcher = nullptr;

AnyFunction exported(const char* name) noexcept {
    return facts.library ? reinterpret_cast<AnyFunction>(os::find_symbol(facts.library, name)) : nullptr;
}

} // namespace

struct Binder {
    static void bind() noexcept {
        static_assert(sizeof(sys::Table) == sys::entry_count * sizeof(AnyFunction));
        auto* entries = reinterpret_cast<char*>(static_cast<sys::Table*>(&table));
        for (std::size_t index = 0; index < sys::entry_count; ++index) {
            AnyFunction function = exported(entry_name(index));
            table.present_[index] = function != nullptr;
            if (!function)
                function = fallback_for(entry_name(index), facts.library != nullptr);
            std::memcpy(entries + index * sizeof function, &function, sizeof function);
        }
        if (facts.chosen) {
            table.path_ = facts.chosen->path.c_str();
            table.version_ = facts.chosen->version;
        }
    }
};

namespace {

void load() noexcept {
    const ForkSafeLock::Guard guard(lock);
    if (loaded.load(std::memory_order_relaxed))
        return;
    facts = find_driver(configured);
    std::free(std::exchange(configured_path, nullptr));
    Binder::bind();
    // A program may call `Init` through the table, unseen. With no GPU that fails, and the compilers can wait.
    if (facts.chosen)
        load_compilers(facts, os::gpu_in_sight());
    if (watcher)
        watcher(table);
    loaded.store(true, std::memory_order_release);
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
    const AnyFunction function = exported(export_name);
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
    if (!driver_facts().chosen)
        return;
    const ForkSafeLock::Guard guard(lock);
    if (std::exchange(prepared_for_init, true))
        return;
    os::call_in_forked_child([] { is_forked_child.store(true, std::memory_order_relaxed); });
    load_ptx_compiler(facts);
    load_compilers(facts, true);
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
    if (loaded.load(std::memory_order_relaxed) || options.path.find('\0') != std::string_view::npos)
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
