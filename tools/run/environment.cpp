#include "environment.hpp"

#include <latecu/probe.hpp>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <system_error>

namespace latecu::run {
namespace {

namespace fs = std::filesystem;

std::string get(const char* variable) {
    const char* const value = std::getenv(variable);
    return value != nullptr ? value : "";
}

/// As the simulator reads a variable.
std::string get_trimmed(const char* variable) {
    constexpr const char* spaces = " \t\r\n";
    std::string value = get(variable);
    value.erase(value.find_last_not_of(spaces) + 1);
    return value.erase(0, value.find_first_not_of(spaces));
}

void set(const std::string& variable, const std::string& value) {
    if (::setenv(variable.c_str(), value.c_str(), 1) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot set " + variable);
}

/// An empty item of LD_LIBRARY_PATH would stand for the working folder, so none is made.
void prepend(const char* variable, const std::string& items) {
    const std::string rest = get(variable);
    set(variable, rest.empty() ? items : items + ':' + rest);
}

/// The dynamic linker splits its lists at the first three of these, expands the last, and has no way to quote them.
bool is_plain(const fs::path& path) {
    return path.native().find_first_of(" :;$") == std::string::npos;
}

/// The folder, or else `link` after making it lead there.
fs::path plain_path(const fs::path& folder, const fs::path& link) {
    if (is_plain(folder))
        return folder;
    fs::create_directory_symlink(folder, link);
    return link;
}

/// The user's own preloads, each with a colon after it, less any other driver or runtime.
std::string users_preloads() {
    std::string kept;
    std::istringstream words(get("LD_PRELOAD"));
    for (std::string word; words >> word;) {
        std::istringstream items(word);
        for (std::string item; std::getline(items, item, ':');) {
            const std::string name = fs::path(item).filename();
            if (!name.empty() && !name.starts_with("libcuda.so") && !name.starts_with("libcudart.so"))
                kept += item + ':';
        }
    }
    return kept;
}

void check_device(const Options& options) {
    report_to("/dev/null");
    const Report& report = probe();
    // The simulator may have been told to fail, so it is enough that it was loaded.
    if (report.driver_path().empty())
        throw std::runtime_error(report.summary());
    for (const IgnoredVariable& ignored : report.ignored_variables()) {
        for (const SimulatorSetting& setting : options.settings)
            if (setting.variable == ignored.name)
                throw UsageError{setting.option + ' ' + ignored.value + ": " + ignored.reason};
        std::fprintf(stderr, "latecu-run: %s=%s is ignored: %s\n", ignored.name.c_str(), ignored.value.c_str(),
                     ignored.reason.c_str());
    }
}

} // namespace

TemporaryFolder::TemporaryFolder() {
    for (const fs::path& parent : {fs::path(get("TMPDIR")), fs::path("/tmp")}) {
        std::string name = parent / "latecu-run.XXXXXX";
        if (parent.is_absolute() && is_plain(parent) && ::mkdtemp(name.data()) != nullptr) {
            path_ = name;
            return;
        }
    }
    throw std::system_error(errno, std::generic_category(), "cannot make a folder in TMPDIR or /tmp");
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

LibraryFolders with_plain_paths(const LibraryFolders& folders, const TemporaryFolder& temporary) {
    return {plain_path(folders.driver, temporary.path() / "driver"),
            plain_path(folders.runtime, temporary.path() / "runtime")};
}

void select_device(const Options& options, const LibraryFolders& folders) {
    // Our runtime, and any copy of latecu in the program, must take the driver that is preloaded.
    set("LATECU_DRIVER", folders.driver / driver_name);
    set("LATECU_DISABLE", "0");
    set("LATECU_CPU", "0");
    if (!options.cpu)
        set("LATECU_SIM_CHECK", "all");
    if (!options.cpu && get_trimmed("LATECU_SIM_KEEP_GOING").empty())
        set("LATECU_SIM_KEEP_GOING", "1");
    for (const SimulatorSetting& setting : options.settings)
        set(setting.variable, setting.value);
    check_device(options);
    // Child processes may have other working folders.
    if (const std::string file = get_trimmed("LATECU_SIM_SUPPRESSIONS"); !file.empty())
        set("LATECU_SIM_SUPPRESSIONS", fs::absolute(file));
}

fs::path take_sarif_path(const Options& options) {
    const std::string inherited = get_trimmed("LATECU_SIM_SARIF");
    ::unsetenv("LATECU_SIM_SARIF");
    return options.sarif.empty() ? inherited : options.sarif;
}

void preload_libraries(const LibraryFolders& folders) {
    const auto& [driver, runtime] = folders;
    // A library that is already loaded answers to its soname before any run path is searched. The user's preloads stay
    // first, where a sanitizer's runtime must be, and where a wrapper of CUDA's functions sees the calls.
    std::string preloads = users_preloads() + (driver / driver_name).string();
    for (const char* name : runtime_names)
        preloads += ':' + (runtime / name).string();
    set("LD_PRELOAD", preloads);
    // This serves a child whose parent replaces LD_PRELOAD.
    prepend("LD_LIBRARY_PATH", driver.string() + ':' + runtime.string());
    // AddressSanitizer stops a program if its own runtime is not the first library, lest another replace malloc. Ours
    // replace nothing of the C library's.
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void report_to(const fs::path& file) {
    set("LATECU_RUN_REPORT", file);
}

} // namespace latecu::run
