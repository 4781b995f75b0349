// Checking a DLL before Windows sees it. Windows survives a bad one, but has the same words for every fault.
#include "loader/core/os.hpp"
#include "loader/core/search.hpp"
#include "loader/core/windows/wide.hpp"

// The linker's name for this binary's own header.
extern "C" IMAGE_DOS_HEADER __ImageBase;

namespace latecu::detail::os {

namespace {

constexpr const char* truncated = "it is cut short";

template <class T>
bool read(HANDLE file, std::uint64_t offset, T& value) noexcept {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    DWORD count = 0;
    return ReadFile(file, &value, sizeof value, &count, &place) && count == sizeof value;
}

const IMAGE_NT_HEADERS& own_headers() noexcept {
    return *reinterpret_cast<const IMAGE_NT_HEADERS*>(reinterpret_cast<std::uintptr_t>(&__ImageBase) +
                                                      __ImageBase.e_lfanew);
}

const char* machine_name(WORD machine) noexcept {
    if (machine == IMAGE_FILE_MACHINE_AMD64)
        return "x86-64";
    return machine == IMAGE_FILE_MACHINE_ARM64 ? "aarch64" : "another processor";
}

bool check_image(HANDLE file, std::uint64_t size, Attempt& attempt) noexcept {
    WORD magic = 0;
    if (!read(file, 0, magic) || magic != IMAGE_DOS_SIGNATURE)
        return attempt.fail(Outcome::not_a_library);
    IMAGE_DOS_HEADER start{};
    IMAGE_NT_HEADERS headers{};
    if (!read(file, 0, start) || !read(file, static_cast<DWORD>(start.e_lfanew), headers))
        return attempt.fail(Outcome::damaged, {truncated});
    const IMAGE_FILE_HEADER& header = headers.FileHeader;
    if (headers.Signature != IMAGE_NT_SIGNATURE || !(header.Characteristics & IMAGE_FILE_DLL))
        return attempt.fail(Outcome::not_a_library);
    if (const WORD width = headers.OptionalHeader.Magic; width != own_headers().OptionalHeader.Magic)
        return attempt.fail(Outcome::wrong_class, {width == IMAGE_NT_OPTIONAL_HDR32_MAGIC ? "32-bit" : "64-bit"});
    // On Arm, System32 holds hybrid libraries that say they are for one processor and serve both.
    if (header.Machine != own_headers().FileHeader.Machine && attempt.origin != Origin::system)
        return attempt.fail(Outcome::wrong_machine, {machine_name(header.Machine)});

    const std::uint64_t sections =
        static_cast<DWORD>(start.e_lfanew) + offsetof(IMAGE_NT_HEADERS, OptionalHeader) + header.SizeOfOptionalHeader;
    for (std::size_t index = 0; index < header.NumberOfSections; ++index) {
        IMAGE_SECTION_HEADER section{};
        if (!read(file, sections + index * sizeof section, section) ||
            std::uint64_t{section.PointerToRawData} + section.SizeOfRawData > size)
            return attempt.fail(Outcome::damaged, {truncated});
    }
    return true;
}

bool check_file(HANDLE file, Attempt& attempt) noexcept {
    BY_HANDLE_FILE_INFORMATION information{};
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &information))
        return attempt.fail(Outcome::not_a_file, {"a device"});
    if (information.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        return attempt.fail(Outcome::not_a_file, {"a directory"});
    attempt.file = {.device = information.dwVolumeSerialNumber,
                    .index = std::uint64_t{information.nFileIndexHigh} << 32 | information.nFileIndexLow};
    const std::uint64_t size = std::uint64_t{information.nFileSizeHigh} << 32 | information.nFileSizeLow;
    return size == 0 ? attempt.fail(Outcome::empty) : check_image(file, size, attempt);
}

} // namespace

bool inspect(Attempt& attempt) noexcept {
    const Wide path(attempt.path.c_str());
    const HANDLE file = CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                    nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    if (file != INVALID_HANDLE_VALUE) {
        const bool is_valid = check_file(file, attempt);
        CloseHandle(file);
        return is_valid;
    }
    const DWORD error = GetLastError();
    const DWORD attributes = GetFileAttributesW(path.c_str());
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return attempt.fail(error == ERROR_ACCESS_DENIED ? Outcome::unsearchable : Outcome::absent);
    if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) && error != ERROR_ACCESS_DENIED)
        return attempt.fail(Outcome::broken_link, {"another place"});
    return attempt.fail(Outcome::unreadable, {error_message(error).view()});
}

} // namespace latecu::detail::os
