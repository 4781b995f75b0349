#include "loader/core/find_driver.hpp"

#include "loader/core/os.hpp"
#include "loader/core/release_number.hpp"
#include "support/environment/settings.hpp"

#include <cstdio>

namespace latecu::detail {

namespace {

constexpr const char* essential_symbols[] = {"cuInit", "cuDriverGetVersion", "cuDeviceGetCount"};

/// Only the simulator exports this. It drives no hardware, so it can share a process with another driver.
constexpr const char* simulator_symbol = "latecu_sim_controls";
/// Only the CPU device exports this, in the form that latecu-run gives it.
constexpr const char* cpu_driver_symbol = "latecu_cpu_driver";

struct DriverCriteria {
    String module_release;
    bool is_strict = false; ///< Whether to reject an old or mismatched driver, in the hope of a better one.
};

/// A library works only with the kernel module of its own release, forward compatibility aside. The choice has to be
/// made by name, because after `cuInit` has said no, a library can no longer be unloaded.
bool screen_driver(Attempt& attempt, void* context) noexcept {
    const auto& criteria = *static_cast<const DriverCriteria*>(context);
    if (!check_not_static(attempt))
        return false;
    if (!criteria.is_strict || criteria.module_release.empty())
        return true;
    const String release = release_of(attempt.path.c_str());
    return release.empty() || compare_releases(release.view(), criteria.module_release.view()) == 0 ||
           attempt.fail(Outcome::module_mismatch, {release.view()});
}

bool vet_driver(Attempt& attempt, void* library, void* context) noexcept {
    const auto& criteria = *static_cast<const DriverCriteria*>(context);
    const auto get_version =
        reinterpret_cast<decltype(sys::Table::DriverGetVersion)>(os::find_symbol(library, "cuDriverGetVersion"));
    int version = 0;
    const sys::Result result = get_version(&version);
    if (result != sys::success || version < 1000 || version >= 100000) {
        // Stubs older than CUDA_ERROR_STUB_LIBRARY return any code, and are known only by their folder.
        if (result == sys::error_stub_library || in_stubs_folder(attempt.path.c_str()))
            return attempt.fail(Outcome::stub);
        char answer[80];
        if (result == sys::success)
            std::snprintf(answer, sizeof answer, "cuDriverGetVersion gave the version %d", version);
        else
            std::snprintf(answer, sizeof answer, "cuDriverGetVersion returned %d", static_cast<int>(result));
        return attempt.fail(Outcome::rejected, {answer});
    }
    attempt.version = version;
    if (!criteria.is_strict)
        return true;
    if (version < oldest_cuda_version)
        return attempt.fail(Outcome::too_old);
    // A copy with no release in its name can still be matched to the kernel module by its CUDA version.
    if (compare_with_release(version, criteria.module_release.view()) != 0 && release_of(attempt.path.c_str()).empty())
        return attempt.fail(Outcome::module_mismatch);
    return true;
}

/// A named file has no fallback, and two real drivers in a process would each think that they own the GPU.
void load_named(Search& search, const char* path, Origin origin) noexcept {
    Search already_loaded(search.names(), search.policy());
    os::search_process(already_loaded);
    search.offer_file(os::absolute(path), origin);
    if (!already_loaded.chosen())
        return;
    if (search.chosen() && search.library() != already_loaded.library() && !is_simulator(search.library()) &&
        !is_simulator(already_loaded.library()))
        search.withdraw(Outcome::conflict, already_loaded.chosen()->path.view());
    os::close_library(already_loaded.library());
}

bool is_newer(const Attempt& mismatch, std::string_view release) noexcept {
    return (mismatch.fact.empty() ? compare_with_release(mismatch.version, release)
                                  : compare_releases(mismatch.fact.view(), release)) > 0;
}

/// With no perfect driver, one newer than the kernel module may work by forward compatibility. Failing that, any real
/// driver is better than none: its own answer is the best diagnosis, and an old one still serves old programs.
void choose_best_imperfect_driver(Search& search, std::string_view module_release) noexcept {
    for (Attempt* attempt = search.first(); attempt; attempt = attempt->next)
        if (attempt->outcome == Outcome::module_mismatch && is_newer(*attempt, module_release))
            search.reconsider(*attempt);
    for (const Outcome outcome : {Outcome::too_old, Outcome::module_mismatch})
        for (Attempt* attempt = search.first(); attempt; attempt = attempt->next)
            if (attempt->outcome == outcome)
                search.reconsider(*attempt);
}

} // namespace

ProbeStatus DriverFacts::gpu_load_status() const noexcept {
    if (disabled != Disabled::no)
        return ProbeStatus::disabled;
    if (chosen)
        return chosen->version < oldest_cuda_version ? ProbeStatus::driver_too_old : ProbeStatus::ready;
    const Attempt* obstacle = main_obstacle(attempts);
    if (!obstacle)
        return ProbeStatus::no_driver;
    return obstacle->outcome == Outcome::stub ? ProbeStatus::stub_library : ProbeStatus::unusable_library;
}

bool is_simulator(void* library) noexcept {
    return os::find_symbol(library, simulator_symbol) != nullptr;
}

const char* emulated_driver() noexcept {
    const DriverFacts& facts = driver_facts();
    if (facts.cpu || (facts.library && os::find_symbol(facts.library, cpu_driver_symbol)))
        return "the CPU device";
    return facts.library && is_simulator(facts.library) ? "the simulator" : nullptr;
}

DriverFacts find_driver(const DriverOptions& options) noexcept {
    if (options.disable || disable_setting.read() == true)
        return {.disabled = options.disable ? Disabled::by_program : Disabled::by_environment};

    DriverCriteria criteria{.module_release = os::kernel_module_release()};
    // A container that never ran ldconfig has the file, under its full name, without the link.
    const String full_name{"libcuda.so.", criteria.module_release.view()};
    const char* const names[] = {os::driver_name, full_name.c_str()};
    Search search({names, criteria.module_release.empty() ? 1U : 2U}, {.symbols = essential_symbols,
                                                                       .check_file = screen_driver,
                                                                       .check_loaded = vet_driver,
                                                                       .context = &criteria,
                                                                       .on_open = options.on_open});

    if (!options.path.empty()) {
        load_named(search, String{options.path}.c_str(), Origin::program);
    } else if (const EnvironmentVariable named("LATECU_DRIVER"); named.is_set()) {
        load_named(search, named.c_str(), Origin::environment);
    } else {
        os::search_process(search);
        criteria.is_strict = true;
        os::search_driver(search);
        os::ask_system_loader(search);
        criteria.is_strict = false;
        choose_best_imperfect_driver(search, criteria.module_release.view());
    }
    return {.attempts = search.take_attempts().release(),
            .chosen = search.chosen(),
            .library = search.library(),
            .process_id = os::process_id()};
}

} // namespace latecu::detail
