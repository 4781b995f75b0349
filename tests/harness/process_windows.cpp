#include "tests/harness/path.hpp"
#include "tests/harness/test.hpp"

#include <windows.h>

#include <system_error>

namespace test {
namespace {

std::wstring wide(const std::string& text) {
    return to_path(text).native();
}

/// One argument as the C runtime parses it: backslashes double only before a quote.
std::wstring quote(const std::wstring& word) {
    std::wstring quoted = L"\"";
    std::size_t backslashes = 0;
    for (const wchar_t letter : word) {
        if (letter == L'"')
            quoted.append(backslashes + 1, L'\\');
        backslashes = letter == L'\\' ? backslashes + 1 : 0;
        quoted += letter;
    }
    return quoted.append(backslashes, L'\\') + L'"';
}

std::wstring block_with(const Environment& changes) {
    std::wstring block;
    wchar_t* const inherited = GetEnvironmentStringsW();
    for (const wchar_t* entry = inherited; *entry != L'\0'; entry += wcslen(entry) + 1)
        if (const std::wstring variable = entry; !changes.contains(to_text(variable.substr(0, variable.find(L'=')))))
            block += variable + L'\0';
    FreeEnvironmentStringsW(inherited);
    for (const auto& [name, value] : changes)
        if (value)
            block += wide(name + '=' + *value) + L'\0';
    return block;
}

HANDLE create_inheritable(const std::string& path) {
    SECURITY_ATTRIBUTES inherit{sizeof inherit, nullptr, TRUE};
    return CreateFileW(wide(path).c_str(), GENERIC_WRITE, FILE_SHARE_READ, &inherit, CREATE_ALWAYS, 0, nullptr);
}

std::string read_text(const std::string& path) {
    std::string text = read_file(path);
    std::erase(text, '\r');
    return text;
}

} // namespace

std::string own_path() {
    std::wstring path(32768, L'\0');
    path.resize(GetModuleFileNameW(nullptr, path.data(), static_cast<DWORD>(path.size())));
    return to_text(path);
}

Finished run(const std::vector<std::string>& command, const Environment& environment) {
    std::wstring line;
    for (const std::string& word : command)
        line += quote(wide(word)) + L' ';

    const TempDir folder;
    STARTUPINFOW startup{.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
    startup.hStdOutput = create_inheritable(folder / "out");
    startup.hStdError = create_inheritable(folder / "err");
    PROCESS_INFORMATION child{};
    const bool started = CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_UNICODE_ENVIRONMENT,
                                        block_with(environment).data(), nullptr, &startup, &child);
    const auto error = static_cast<int>(GetLastError());
    CloseHandle(startup.hStdOutput);
    CloseHandle(startup.hStdError);
    if (!started)
        throw std::system_error(error, std::system_category(), "cannot start " + command[0]);

    DWORD code = 0;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    return {static_cast<int>(code), read_text(folder / "out"), read_text(folder / "err")};
}

} // namespace test
