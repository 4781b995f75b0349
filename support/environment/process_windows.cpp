#include "support/environment/process.hpp"

#include <cstdlib>
#include <iterator>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

namespace latecu::detail {

bool is_privileged_process() noexcept {
    return false;
}

// Not getenv, which answers in the ANSI code page, and from a copy that belongs to one C library among several.
char* copy_environment_value(const char* name) noexcept {
    wchar_t wide_name[256];
    if (MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, static_cast<int>(std::size(wide_name))) == 0)
        return nullptr;
    const DWORD capacity = GetEnvironmentVariableW(wide_name, nullptr, 0);
    auto* const wide = static_cast<wchar_t*>(capacity != 0 ? std::calloc(capacity, sizeof(wchar_t)) : nullptr);
    char* value = nullptr;
    if (wide && GetEnvironmentVariableW(wide_name, wide, capacity) < capacity) {
        const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, nullptr, 0, nullptr, nullptr);
        value = static_cast<char*>(std::calloc(static_cast<std::size_t>(size) + 1, 1));
        if (value)
            WideCharToMultiByte(CP_UTF8, 0, wide, -1, value, size, nullptr, nullptr);
    }
    std::free(wide);
    return value;
}

} // namespace latecu::detail
