// Where the dynamic linker looks. It tells us its folders and we walk them ourselves, because dlopen of a bare name
// stops at the first broken file, looks in the working directory, and does not say what it passed over.
#include "loader/core/linux/loaded.hpp"
#include "loader/core/os.hpp"
#include "loader/core/posix/file.hpp"
#include "loader/core/trial.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <cstring>

namespace latecu::detail::os {

namespace {

#if defined(__x86_64__)
#define LATECU_MULTIARCH "x86_64-linux-gnu"
#elif defined(__aarch64__)
#define LATECU_MULTIARCH "aarch64-linux-gnu"
#elif defined(__powerpc64__)
#define LATECU_MULTIARCH "powerpc64le-linux-gnu"
#else
#define LATECU_MULTIARCH ""
#endif

constexpr const char* system_folders[] = {
    "/usr/lib/" LATECU_MULTIARCH, "/lib/" LATECU_MULTIARCH, "/usr/lib64", "/lib64", "/usr/lib", "/lib"};

/// The linker's handle for the binary that holds an address; null if it does not say.
void* binary_at([[maybe_unused]] const void* address) noexcept {
    void* binary = nullptr;
#ifdef __GLIBC__
    if (Dl_info info; address && !linked_statically())
        dladdr1(address, &info, &binary, RTLD_DL_LINKMAP);
#endif
    return binary;
}

/// The folders that the linker tries for a binary before its cache, with a colon after each: run paths, with $ORIGIN
/// and the like filled in, and the library path that the process started with.
String linker_folders([[maybe_unused]] void* binary) noexcept {
    String list;
#ifdef __GLIBC__
    Dl_serinfo size{};
    if (!binary || dlinfo(binary, RTLD_DI_SERINFOSIZE, &size) != 0)
        return list;
    auto* const answer = static_cast<Dl_serinfo*>(std::calloc(size.dls_size + sizeof size, 1));
    if (answer && (*answer = size, dlinfo(binary, RTLD_DI_SERINFO, answer) == 0)) {
        std::span<const Dl_serpath> folders(answer->dls_serpath, answer->dls_cnt);
        // Its built-in folders come last, and are not marked as such.
        const auto built_in = [](const char* folder) {
            return !folder || std::find(std::begin(system_folders), std::end(system_folders),
                                        std::string_view(folder)) != std::end(system_folders);
        };
        while (!folders.empty() && built_in(folders.back().dls_name))
            folders = folders.first(folders.size() - 1);
        for (const Dl_serpath& folder : folders)
            list = {list.view(), folder.dls_name, ":"};
    }
    std::free(answer);
#endif
    return list;
}

/// LD_LIBRARY_PATH as it is now, in the same form. An empty entry means the working directory.
String library_path() noexcept {
    const String variable = environment("LD_LIBRARY_PATH");
    char* folders = variable.empty() ? nullptr : String{variable.view(), ":"}.release();
    if (folders)
        std::replace(folders, folders + std::strlen(folders), ';', ':'); // glibc takes either
    return String::adopt(folders);
}

bool has_run_path() noexcept {
    bool found = false;
    find_loaded([&](const dl_phdr_info& object) {
        return found = *dynamic_text(object, DT_RUNPATH) || *dynamic_text(object, DT_RPATH);
    });
    return found;
}

/// The linker does not say why it tries a folder.
void offer_linker_folders(Search& search, const void* requester, std::string_view variable) noexcept {
    const String folders = linker_folders(binary_at(requester));
    for (std::string_view rest = folders.view(); !rest.empty() && !search.chosen();) {
        const std::string_view folder = take_until(rest, ':');
        const bool listed =
            list_contains(variable, ':', folder) || list_contains(variable, ':', String{folder, "/"}.view());
        const bool stray_colon = folder == "." && !listed;
        search.offer_folder(stray_colon ? "" : folder,
                            listed || stray_colon || !has_run_path() ? Origin::library_path : Origin::run_path);
    }
}

/// Reads /etc/ld.so.cache: a header, a row for each library, and the texts that the rows point to.
void offer_cache(Search& search) noexcept {
    constexpr std::string_view old_magic = "ld.so-1.7.0";
    constexpr std::string_view magic = "glibc-ld.so.cache1.1";
    constexpr std::size_t old_header_size = 16, old_row_size = 12, header_size = 48, row_size = 24;
    constexpr std::uint64_t size_limit = 64 << 20;

    const File file("/etc/ld.so.cache");
    if (!file || file.size() > size_limit)
        return;
    const String contents = file.read_text(0, file.size());
    if (contents.empty())
        return;
    std::string_view cache(contents.c_str(), file.size());

    const auto number_at = [&](std::size_t offset) -> std::size_t {
        std::uint32_t number = 0;
        if (offset + sizeof number <= cache.size())
            std::memcpy(&number, cache.data() + offset, sizeof number);
        return number;
    };
    const auto text_at = [&](std::size_t offset) { return offset < cache.size() ? cache.data() + offset : ""; };
    const auto starts_with = [&](std::string_view prefix) {
        std::string_view copy = cache;
        return take_prefix(copy, prefix);
    };

    // Before glibc 2.32, a table in an older format came first.
    if (starts_with(old_magic))
        cache.remove_prefix(std::min(cache.size(), (old_header_size + number_at(12) * old_row_size + 7) / 8 * 8));
    if (!starts_with(magic))
        return;
    const std::size_t end = std::min(cache.size(), header_size + number_at(magic.size()) * row_size);
    for (const char* name : search.names()) {
        for (std::size_t row = header_size; row < end; row += row_size) {
            if (std::strcmp(text_at(number_at(row + 4)), name) != 0)
                continue;
            if (const char* path = text_at(number_at(row + 8)); is_absolute(path))
                search.offer_file({root, path}, Origin::cache);
        }
    }
}

} // namespace

String linker_origin([[maybe_unused]] const void* address) noexcept {
    char folder[2 * PATH_MAX] = {}; // the working directory, and a path from there
#ifdef __GLIBC__
    if (void* binary = binary_at(address))
        dlinfo(binary, RTLD_DI_ORIGIN, folder);
#endif
    return {folder};
}

void search_system(Search& search, const void* requester) noexcept {
    if (search.chosen())
        return;
    const String variable = library_path();
    offer_linker_folders(search, requester ? requester : calling_address(0), variable.view());
    if (!requester) {
        // The linker would not look in these, but a user who set them meant it to.
        for (std::string_view rest = variable.view(); !rest.empty();)
            search.offer_folder(take_until(rest, ':'), Origin::library_path);
        for (int index = 1; const void* caller = search.chosen() ? nullptr : calling_address(index); ++index)
            offer_linker_folders(search, caller, variable.view());
    }
    if (!search.chosen())
        offer_cache(search);
    for (const char* folder : system_folders)
        search.offer_fixed_folder(folder, Origin::system);
}

void ask_system_loader(Search& search) noexcept {
    if (search.chosen() || linked_statically())
        return;
    for (const char* name : search.names()) {
        // It would stop at a file that has been turned down, or die of it, and it would use the working directory.
        bool safe = true;
        for (const Attempt* attempt = search.first(); attempt; attempt = attempt->next)
            if (attempt->outcome == Outcome::relative || file_name(attempt->path.view()) == name)
                safe = safe && (attempt->outcome == Outcome::absent || attempt->outcome == Outcome::unsearchable);
        void* const library = safe && !search.chosen() ? dlopen(name, RTLD_NOW | RTLD_LOCAL) : nullptr;
        if (!library) {
            dlerror();
            continue;
        }
        if (link_map* found = nullptr; dlinfo(library, RTLD_DI_LINKMAP, &found) == 0) {
            // dlopen answers with whatever is loaded under the name, even if that is only on trial.
            std::string_view path = found->l_name;
            if (take_prefix(path, root) && is_loaded_for_good({.path = {found->l_name}}, {&name, 1}))
                search.offer_file({found->l_name}, Origin::system);
        }
        dlclose(library);
    }
}

} // namespace latecu::detail::os
