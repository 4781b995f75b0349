// The part of os.hpp that Linux, macOS and the BSDs have in common.
#include "loader/core/os.hpp"
#include "loader/core/search.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <clocale>
#include <ctime>
#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace latecu::detail::os {

const char* const separators = "/";
const char* const driver_name = "libcuda.so.1";

namespace {
constexpr const char* lib[] = {"lib"};
constexpr const char* lib_or_lib64[] = {"lib", "lib64"};
} // namespace

constinit const Layout layout{.in_wheel = lib, .in_conda = lib, .python = lib_or_lib64};

long process_id() noexcept {
    return getpid();
}

void pause_briefly() noexcept {
    const timespec pause{.tv_sec = 0, .tv_nsec = 200'000};
    nanosleep(&pause, nullptr);
}

std::int64_t milliseconds() noexcept {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return std::int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1'000'000;
}

void call_in_forked_child(void (*handler)()) noexcept {
    pthread_atfork(nullptr, nullptr, handler);
}

std::size_t address_space_limit() noexcept {
    rlimit limit{};
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : 0;
}

void* thread_locale() noexcept {
    return uselocale(nullptr);
}

void set_thread_locale(void* locale) noexcept {
    uselocale(static_cast<locale_t>(locale));
}

bool is_absolute(std::string_view path) noexcept {
    return !path.empty() && path.front() == '/';
}

String absolute(const char* path) noexcept {
    if (is_absolute(path))
        return {path};
    const String folder = String::adopt(getcwd(nullptr, 0));
    // Even then there must be a slash, or dlopen would take the path for a name to search for.
    return {folder.empty() ? "." : folder.view(), "/", path};
}

String real_path(const char* path) noexcept {
    String real = String::adopt(realpath(path, nullptr));
    return real.empty() ? String{path} : std::move(real);
}

bool exists(const char* path) noexcept {
    return access(path, F_OK) == 0;
}

bool next_name(std::string_view folder, std::string_view prefix, String& name) noexcept {
    const String last = std::move(name);
    name = String();
    if (DIR* const listing = opendir(String{folder}.c_str())) {
        while (const dirent* entry = readdir(listing))
            keep_if_next(entry->d_name, prefix, last.view(), name);
        closedir(listing);
    }
    return !name.empty();
}

void* open_library(Attempt& attempt) noexcept {
    // Binding at once turns an undefined symbol into an error here, not the end of the process later.
    const int mode = attempt.origin == Origin::process ? RTLD_LAZY | RTLD_NOLOAD : RTLD_NOW | RTLD_LOCAL;
    if (void* library = dlopen(attempt.path.c_str(), mode))
        return library;
    const char* error = dlerror();
    std::string_view message = error ? error : "it is no longer loaded";
    if (take_prefix(message, attempt.path.view()))
        take_prefix(message, ": ");
    attempt.fail(Outcome::load_failed, {message});
    return nullptr;
}

void close_library(void* library) noexcept {
    dlclose(library);
}

void* find_symbol(void* library, const char* name) noexcept {
    void* symbol = dlsym(library, name);
    if (!symbol)
        dlerror(); // or the program would later find our failure there
    return symbol;
}

} // namespace latecu::detail::os
