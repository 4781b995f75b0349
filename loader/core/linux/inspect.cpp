// Checking a library before glibc sees it. glibc trusts the headers: it dies of SIGBUS on a file that is cut short, and
// reports one for another processor as missing.
#include "loader/core/os.hpp"
#include "loader/core/posix/file.hpp"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cstring>

// The linker's name for this binary's own ELF header.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace latecu::detail::os {

namespace {

using Header = ElfW(Ehdr);
using Segment = ElfW(Phdr);
using Section = ElfW(Shdr);
using Dynamic = ElfW(Dyn);

constexpr const char* truncated = "it is cut short";
constexpr const char* malformed = "its headers are blank or malformed";

const char* machine_name(const Header& header) noexcept {
    const bool foreign_order = header.e_ident[EI_DATA] != __ehdr_start.e_ident[EI_DATA];
    switch (foreign_order ? __builtin_bswap16(header.e_machine) : header.e_machine) {
    case EM_386:
        return "x86";
    case EM_X86_64:
        return "x86-64";
    case EM_ARM:
        return "Arm";
    case EM_AARCH64:
        return "aarch64";
    case EM_PPC64:
        return "POWER";
    case 243: // EM_RISCV, which older C libraries do not define
        return "RISC-V";
    default:
        return "another processor";
    }
}

bool check_header(const File& file, Header& header, Attempt& attempt) noexcept {
    const std::size_t bytes = file.read_some(0, &header, sizeof header);
    if (bytes == 0)
        return attempt.fail(Outcome::unreadable, {"reading failed"});
    if (std::memcmp(header.e_ident, ELFMAG, std::min<std::size_t>(bytes, SELFMAG)) != 0)
        return attempt.fail(Outcome::not_a_library);
    if (bytes < sizeof(Elf32_Ehdr))
        return attempt.fail(Outcome::damaged, {truncated});
    const unsigned char width = header.e_ident[EI_CLASS];
    if (width != ELFCLASS32 && width != ELFCLASS64)
        return attempt.fail(Outcome::damaged, {malformed});
    if (width != __ehdr_start.e_ident[EI_CLASS])
        return attempt.fail(Outcome::wrong_class, {width == ELFCLASS32 ? "32-bit" : "64-bit"});
    if (bytes < sizeof header)
        return attempt.fail(Outcome::damaged, {truncated});
    if (header.e_machine == EM_NONE)
        return attempt.fail(Outcome::damaged, {malformed});
    if (header.e_ident[EI_DATA] != __ehdr_start.e_ident[EI_DATA] || header.e_machine != __ehdr_start.e_machine)
        return attempt.fail(Outcome::wrong_machine, {machine_name(header)});
    if (header.e_type != ET_DYN)
        return attempt.fail(Outcome::not_a_library);
    return header.e_phentsize == sizeof(Segment) || attempt.fail(Outcome::damaged, {malformed});
}

/// The section table is written last, so it shows whether a copy finished, also in a file given its size beforehand.
bool check_section_table(const File& file, const Header& header, Attempt& attempt) noexcept {
    if (header.e_shoff == 0 || header.e_shnum < 2)
        return true;
    Section last{};
    if (!file.holds(header.e_shoff, header.e_shnum * sizeof last) ||
        !file.read(header.e_shoff + (header.e_shnum - 1) * sizeof last, last))
        return attempt.fail(Outcome::damaged, {truncated});
    return last.sh_type != SHT_NULL || attempt.fail(Outcome::damaged, {"it ends in blank space"});
}

/// The tables of a library that glibc reads without checking. Real ones are far smaller than these bounds.
struct ElfTables {
    Segment segments[64];
    Dynamic entries[128];
    std::span<const Segment> used_segments;
    std::span<const Dynamic> used_entries;

    /// The place in the file of the table that a dynamic entry points to; 0 if there is none.
    std::uint64_t offset_of(int tag) const noexcept {
        for (const Dynamic& entry : used_entries)
            for (const Segment& segment : used_segments)
                if (entry.d_tag == tag && segment.p_type == PT_LOAD &&
                    entry.d_un.d_ptr - segment.p_vaddr < segment.p_filesz)
                    return segment.p_offset + (entry.d_un.d_ptr - segment.p_vaddr);
        return 0;
    }

    bool has(int tag) const noexcept {
        return std::any_of(used_entries.begin(), used_entries.end(),
                           [tag](const Dynamic& entry) { return entry.d_tag == tag && entry.d_un.d_val != 0; });
    }

    /// A blank entry ends the dynamic table early, and glibc takes for granted that some entries come with others.
    bool complete() const noexcept {
        const auto implies = [&](int tag, int other) { return !has(tag) || has(other); };
        // The start-up code that compilers add always needs relocations.
        const bool relocated = implies(DT_INIT, DT_RELA) || has(DT_REL);
        return offset_of(DT_STRTAB) && offset_of(DT_SYMTAB) && relocated && implies(DT_RELA, DT_RELAENT) &&
               implies(DT_PLTRELSZ, DT_JMPREL) && implies(DT_VERNEED, DT_VERSYM) && implies(DT_VERDEF, DT_VERSYM);
    }
};

bool read_tables(const File& file, const Header& header, ElfTables& tables, Attempt& attempt) noexcept {
    if (header.e_phnum > std::size(tables.segments))
        return attempt.fail(Outcome::damaged, {malformed});
    tables.used_segments = {tables.segments, header.e_phnum};
    const std::size_t bytes = tables.used_segments.size_bytes();
    if (file.read_some(header.e_phoff, tables.segments, bytes) != bytes)
        return attempt.fail(Outcome::damaged, {truncated});

    for (const Segment& segment : tables.used_segments) {
        if (segment.p_type == PT_LOAD && !file.holds(segment.p_offset, segment.p_filesz))
            return attempt.fail(Outcome::damaged, {truncated});
        if (segment.p_type == PT_DYNAMIC) {
            const std::size_t wanted = std::min<std::size_t>(segment.p_filesz, sizeof tables.entries);
            tables.used_entries = {tables.entries,
                                   file.read_some(segment.p_offset, tables.entries, wanted) / sizeof(Dynamic)};
        }
    }
    return tables.complete() || attempt.fail(Outcome::damaged, {malformed});
}

bool check_file(const File& file, ElfTables& tables, Attempt& attempt) noexcept {
    Header header{};
    return file && check_header(file, header, attempt) && read_tables(file, header, tables, attempt) &&
           check_section_table(file, header, attempt);
}

bool part_of_libc(std::string_view name) noexcept {
    return take_prefix(name, "ld-linux") ||
           list_contains("libc libdl libm libpthread librt libutil", ' ', take_until(name, '.'));
}

/// The names that a library links to, less the C library's, with a slash after each.
String needed_libraries(const File& file, const ElfTables& tables) noexcept {
    const std::uint64_t strings = tables.offset_of(DT_STRTAB);
    String needed;
    for (const Dynamic& entry : tables.used_entries)
        if (entry.d_tag == DT_NEEDED)
            if (const String name = file.read_text(strings + entry.d_un.d_val, 255);
                !part_of_libc(name.view()) && !contains_text(name.view(), "/"))
                needed = {needed.view(), name.view(), "/"};
    return needed;
}

/// Loading a library maps those that it needs as well, and an install that stopped half-way may have left one of them
/// cut short beside it.
bool check_dependencies_beside(const File& file, const ElfTables& tables, Attempt& attempt) noexcept {
    const String needed = needed_libraries(file, tables);
    for (std::string_view rest = needed.view(); !rest.empty();) {
        const std::string_view name = take_until(rest, '/');
        Attempt dependency{.path = {folder_of(attempt.path.view()), "/", name}};
        ElfTables its_tables;
        if (!check_file(File(dependency), its_tables, dependency) && dependency.outcome == Outcome::damaged)
            return attempt.fail(Outcome::damaged, {"it needs ", name, " beside it, and that is incomplete"});
    }
    return true;
}

} // namespace

bool inspect(Attempt& attempt) noexcept {
    const File file(attempt);
    ElfTables tables;
    return check_file(file, tables, attempt) && check_dependencies_beside(file, tables, attempt);
}

String linked_libraries(const char* path) noexcept {
    Attempt attempt{.path = {path}};
    const File file(attempt);
    ElfTables tables;
    return check_file(file, tables, attempt) ? needed_libraries(file, tables) : String();
}

} // namespace latecu::detail::os
