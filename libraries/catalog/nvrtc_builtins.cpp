#include "libraries/catalog/nvrtc_builtins.hpp"

#include "libraries/catalog/catalog.hpp"
#include "loader/core/os.hpp"
#include "loader/search/find_library.hpp"

#include <cstdio>

namespace latecu::detail {

bool load_nvrtc_builtins(Attempt& attempt, Version version) noexcept {
    char file_name[64];
    char dll_name[64];
    std::snprintf(file_name, sizeof file_name, "libnvrtc-builtins.so.%d.%d", version.major, version.minor);
    std::snprintf(dll_name, sizeof dll_name, "nvrtc-builtins64_%d%d.dll", version.major, version.minor);
    const char* const names[] = {file_name, dll_name};

    const String real_folder{folder_of(os::real_path(attempt.path.c_str()).view())};
    const String named_folder{folder_of(attempt.path.view())};
    const char* const folders[] = {real_folder.c_str(), named_folder.c_str()};

    const SearchResult builtins =
        find_library({.wheel = catalog::nvrtc.wheel, .file_names = names}, {.folders = folders});
    return builtins.library != nullptr ||
           attempt.fail(Outcome::rejected, {"it cannot compile without the builtins library of its own version. ",
                                            builtins.summary.view()});
}

} // namespace latecu::detail
