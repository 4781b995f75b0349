#include "loader/core/jit_compilers.hpp"

#include "loader/core/os.hpp"
#include "loader/core/release_number.hpp"
#include "loader/core/search.hpp"

namespace latecu::detail {

namespace {

/// Where the system's loader would stop if the driver asked for a library by bare name.
struct Lookup {
    String path; ///< Empty if it would find nothing.
    bool is_valid = false;
    bool is_certain = true; ///< False if it would first try the working directory, where we do not look.
};

Lookup look_up(void* driver, const char* name) noexcept {
    Search search({&name, 1}, {.locate_only = true});
    os::search_process(search);
    os::search_system(search, os::find_symbol(driver, "cuInit"));

    Lookup lookup;
    for (Attempt* attempt = search.first(); attempt && lookup.path.empty(); attempt = attempt->next) {
        switch (attempt->outcome) {
        case Outcome::relative:
            lookup.is_certain = false;
            break;
        case Outcome::absent:
        case Outcome::unsearchable:
        case Outcome::broken_link:
        case Outcome::unreadable:
        case Outcome::wrong_class:
        case Outcome::wrong_machine:
            break; // it passes over these
        default:
            lookup.path = std::move(attempt->path);
            lookup.is_valid = attempt->outcome == Outcome::chosen;
        }
    }
    return lookup;
}

/// Where the driver's real file is, and of which release, to tell its own compilers from others.
struct DriverInstallation {
    const char* path;
    String real_path = os::real_path(path);
    std::string_view release = release_in(real_path.view());

    bool owns(const Lookup& compiler) const noexcept {
        if (!compiler.is_valid)
            return false;
        const String its_path = os::real_path(compiler.path.c_str());
        const std::string_view its_release = release_in(its_path.view());
        if (!release.empty() && !its_release.empty())
            return release == its_release;
        return folder_of(its_path.view()) == folder_of(real_path.view());
    }

    void load_own_compiler(const char* name) const noexcept {
        // The full name comes first: in a folder with two releases, the link may lead to the other one.
        std::string_view rest = name;
        if (release.empty() || !load_companion(path, String{take_until(rest, '.'), ".so.", release}.c_str()))
            load_companion(path, name);
    }
};

} // namespace

void load_compilers(const DriverFacts& facts, bool even_if_none_is_found) noexcept {
    const DriverInstallation driver{.path = facts.chosen->path.c_str()};
    for (const char* name : os::driver_compilers()) {
        const Lookup found = look_up(facts.library, name);
        const bool is_mismatched = !found.path.empty() && !driver.owns(found);
        if (is_mismatched || (even_if_none_is_found && (found.path.empty() || !found.is_certain)))
            driver.load_own_compiler(name);
    }
}

void load_compilers_for_init(const DriverFacts& facts) noexcept {
    if (!os::driver_compilers().empty())
        DriverInstallation{.path = facts.chosen->path.c_str()}.load_own_compiler(os::driver_compilers().front());
    load_compilers(facts, true);
}

String mismatched_compiler(const DriverFacts& facts) noexcept {
    const DriverInstallation driver{.path = facts.chosen->path.c_str()};
    // A library with no release is a simulator or a shim as often as a copy, and may need no compiler at all.
    if (os::driver_compilers().empty() || driver.release.empty())
        return {};
    Lookup found = look_up(facts.library, os::driver_compilers().front());
    return driver.owns(found) ? String() : std::move(found.path);
}

} // namespace latecu::detail
