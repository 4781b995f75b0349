// The loader's view of Windows: paths, DLLs, and where NVIDIA's software is installed.
#include "loader/core/os.hpp"
#include "loader/core/search.hpp"
#include "loader/core/windows/wide.hpp"

namespace latecu::detail::os {

const char* const separators = "\\/";
const char* const driver_name = "nvcuda.dll";

namespace {

constexpr const char* in_wheel[] = {"bin\\x86_64", "bin"};
constexpr const char* in_conda[] = {"Library\\bin\\x64", "Library\\bin", "bin"};
constexpr const char* python[] = {"Lib"};

String path_of(HMODULE module) noexcept {
    return Wide::receive([&](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(module, buffer, size); });
}

void offer_system32(Search& search) noexcept {
    if (*root)
        return search.offer_fixed_folder("\\System32", Origin::system);
    const String folder = Wide::receive([](wchar_t* buffer, DWORD size) { return GetSystemDirectoryW(buffer, size); });
    search.offer_folder(folder.view(), Origin::system);
}

bool is_separator(char letter) noexcept {
    return letter == '\\' || letter == '/';
}

} // namespace

constinit const Layout layout{.in_wheel = in_wheel, .in_conda = in_conda, .python = python};

long process_id() noexcept {
    return static_cast<long>(GetCurrentProcessId());
}

void pause_briefly() noexcept {
    Sleep(1);
}

std::int64_t milliseconds() noexcept {
    return static_cast<std::int64_t>(GetTickCount64());
}

void call_in_forked_child(void (*)()) noexcept {}

std::size_t address_space_limit() noexcept {
    return 0;
}

bool linked_statically() noexcept {
    return false; // a DLL brings its own C library
}

String calling_binary(int index) noexcept {
    HMODULE own = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       reinterpret_cast<const wchar_t*>(&layout), &own);
    return index < 2 ? path_of(index == 0 ? own : nullptr) : String();
}

void* thread_locale() noexcept {
    return nullptr;
}

void set_thread_locale(void*) noexcept {}

bool is_absolute(std::string_view path) noexcept {
    // "C:\folder" or "\\server\share". Both "C:folder" and "\folder" depend on the working directory.
    return path.size() >= 3 &&
           ((path[1] == ':' && is_separator(path[2])) || (is_separator(path[0]) && is_separator(path[1])));
}

String absolute(const char* path) noexcept {
    return Wide::receive(
        [&](wchar_t* buffer, DWORD size) { return GetFullPathNameW(Wide(path).c_str(), size, buffer, nullptr); });
}

String real_path(const char* path) noexcept {
    return {path}; // NVIDIA's installers make no links here
}

bool exists(const char* path) noexcept {
    return GetFileAttributesW(Wide(path).c_str()) != INVALID_FILE_ATTRIBUTES;
}

bool next_name(std::string_view folder, std::string_view prefix, String& name) noexcept {
    const String last = std::move(name);
    name = String();
    WIN32_FIND_DATAW entry;
    const HANDLE listing = FindFirstFileW(Wide(path_in(folder, "*").c_str()).c_str(), &entry);
    if (listing == INVALID_HANDLE_VALUE)
        return false;
    do
        keep_if_next(Wide::narrow(entry.cFileName).view(), prefix, last.view(), name);
    while (FindNextFileW(listing, &entry));
    FindClose(listing);
    return !name.empty();
}

String linked_libraries(const char*) noexcept {
    return {}; // what lies beside a library comes first anyway
}

String error_message(DWORD error) noexcept {
    const String message = Wide::receive([&](wchar_t* buffer, DWORD size) {
        const DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
        return FormatMessageW(flags, nullptr, error, 0, buffer, size / 2, nullptr);
    });
    return {std::string_view(message.c_str(), message.view().find_last_not_of(". \r\n") + 1)};
}

void* open_library(Attempt& attempt) noexcept {
    // The flags keep the library's own dependencies from being looked for beside the program or on PATH.
    const DWORD flags = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32;
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode); // no dialog box on failure
    const HMODULE library = LoadLibraryExW(Wide(absolute(attempt.path.c_str()).c_str()).c_str(), nullptr, flags);
    const DWORD error = GetLastError();
    SetThreadErrorMode(mode, nullptr);
    if (!library && error == ERROR_MOD_NOT_FOUND)
        attempt.fail(Outcome::load_failed, {"a library that it needs is missing"});
    else if (!library)
        attempt.fail(Outcome::load_failed, {error_message(error).view()});
    return library;
}

void close_library(void* library) noexcept {
    FreeLibrary(static_cast<HMODULE>(library));
}

void* find_symbol(void* library, const char* name) noexcept {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

bool is_loaded(const char* path) noexcept {
    return GetModuleHandleW(Wide(absolute(path).c_str()).c_str()) != nullptr;
}

void search_process(Search& search) noexcept {
    for (const char* name : search.names())
        if (const HMODULE module = GetModuleHandleW(Wide(name).c_str()))
            search.offer_file(path_of(module), Origin::process);
}

void search_system(Search& search, const void*) noexcept {
    search.offer_folder(folder_of(path_of(nullptr).view()), Origin::run_path);
    offer_system32(search);
    const String path = environment("PATH");
    for (std::string_view rest = path.view(); !rest.empty();) {
        std::string_view folder = take_until(rest, ';');
        if (take_prefix(folder, "\""))
            folder = take_until(folder, '"');
        if (!folder.empty())
            search.offer_folder(folder, Origin::library_path);
    }
}

void ask_system_loader(Search&) noexcept {}

void search_toolkits(Search& search) noexcept {
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
        if (const String prefix = environment(variable); !prefix.empty())
            for (const char* folder : {"\\bin\\x64", "\\bin"})
                search.offer_folder(String{prefix.view(), folder}.view(), Origin::known_folder);
}

void search_driver(Search& search) noexcept {
    // NVIDIA installs it nowhere else, so a copy beside the program or on PATH is stale or planted.
    offer_system32(search);
}

String kernel_module_release() noexcept {
    return {};
}

std::span<const char* const> driver_compilers() noexcept {
    return {};
}

bool system_has_gpu() noexcept {
    return false;
}

} // namespace latecu::detail::os
