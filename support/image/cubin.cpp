#include "support/image/cubin.hpp"

#include <algorithm>

namespace latecu::detail {
namespace {

// Not every platform has <elf.h>.
struct FileHeader {
    std::uint8_t magic[4], word_size, byte_order, format, system, abi, padding[7];
    std::uint16_t type, machine;
    std::uint32_t version;
    std::uint64_t entry, segments, sections;
    std::uint32_t flags;
    std::uint16_t size, segment_size, segment_count, section_size, section_count, section_names;
};

struct SectionHeader {
    std::uint32_t name, type;
    std::uint64_t flags, address, offset, size;
    std::uint32_t link, info;
    std::uint64_t alignment, entry_size;
};

struct SegmentHeader {
    std::uint32_t type, flags;
    std::uint64_t offset, address, physical_address, size, size_in_memory, alignment;
};

struct Symbol {
    std::uint32_t name;
    std::uint8_t info, other;
    std::uint16_t section;
    std::uint64_t value, size;
};

constexpr std::uint16_t machine_cuda = 190, first_reserved_index = 0xFF00, extended_index = 0xFFFF;
constexpr std::uint32_t type_symbols = 2, type_strings = 3, type_rela = 4, type_no_bits = 8, type_rel = 9;
constexpr std::uint32_t type_attributes = 0x70000000, type_initial_values = 0x70000008;
constexpr std::uint64_t flag_writable = 1;

void require(bool holds, const char* otherwise) {
    if (!holds)
        throw BadImage(text("it is a damaged cubin: {}", otherwise));
}

/// Relocatable cubins have section types of their own for memory that starts out empty.
bool is_in_file(const SectionHeader& section) {
    const bool is_empty_memory =
        section.type > type_attributes && section.type != type_initial_values && (section.flags & flag_writable) != 0;
    return section.type != 0 && section.type != type_no_bits && !is_empty_memory;
}

/// A count too large for the file's header stands in the first section's.
std::uint64_t count_sections(std::string_view image, const FileHeader& file) {
    return file.section_count != 0 || file.sections == 0 ? file.section_count
                                                         : read_at<SectionHeader>(image, file.sections).size;
}

/// Takes one record from a list of attributes: a format, a code, and two bytes that are a value or a length.
std::string_view take_attribute(std::string_view& list) {
    constexpr char format_with_length = 4;
    require(list.size() >= 4, "an attribute is cut short");
    const std::size_t size = 4 + (list[0] == format_with_length ? read_at<std::uint16_t>(list, 2) : 0U);
    require(size <= list.size(), "an attribute is cut short");
    const std::string_view record = list.substr(0, size);
    list.remove_prefix(size);
    return record;
}

/// A name in a table of strings. Its length is limited, or many names that share one long string would take ages.
std::string_view name_at(std::string_view strings, std::uint32_t offset) {
    constexpr std::size_t longest = 65536;
    require(offset < strings.size(), "a name lies outside its table");
    return up_to_nul(strings.substr(offset, longest));
}

CubinSymbol::Kind kind_of_symbol(const Symbol& symbol) {
    constexpr int object = 1, function = 2, texture = 10, sampler = 12, relocatable_object = 13, is_entry = 0x10;
    using Kind = CubinSymbol::Kind;
    const int type = symbol.info & 0xF;
    if (type == function)
        return (symbol.other & is_entry) != 0 ? Kind::kernel : Kind::function;
    if (type == object || type == relocatable_object)
        return Kind::variable;
    return type >= texture && type <= sampler ? Kind::reference : Kind::other;
}

} // namespace

bool is_host_elf(std::string_view bytes) noexcept {
    constexpr std::size_t machine = offsetof(FileHeader, machine);
    return bytes.starts_with(elf_magic) && is_in_bounds(bytes, machine, 2) &&
           (static_cast<std::uint8_t>(bytes[machine]) != machine_cuda || bytes[machine + 1] != 0);
}

std::uint64_t cubin_size(const char* start) {
    const auto file = read_at<FileHeader>({start, sizeof(FileHeader)}, 0);
    if (file.machine != machine_cuda || file.section_size != sizeof(SectionHeader))
        return sizeof file;
    const std::uint64_t count = count_sections({start, file.sections + sizeof(SectionHeader)}, file);
    const std::string_view table(start + file.sections, count * sizeof(SectionHeader));
    std::uint64_t size = std::max<std::uint64_t>(
        {sizeof file, file.sections + table.size(), file.segments + file.segment_count * sizeof(SegmentHeader)});
    for (std::size_t at = 0; at < table.size(); at += sizeof(SectionHeader))
        if (const auto section = read_at<SectionHeader>(table, at); is_in_file(section))
            size = std::max(size, section.offset + section.size);
    return size;
}

Cubin::Cubin(std::string_view image) : image_(image) {
    if (is_host_elf(image))
        throw BadImage("it is an ELF file for a CPU, not a cubin");
    const auto file = read_at<FileHeader>(image, 0);
    require(image.starts_with(elf_magic) && file.word_size == 2 && file.byte_order == 1 && file.size == sizeof file,
            "its header is not that of a 64-bit little-endian ELF file");
    require(file.section_size == sizeof(SectionHeader) &&
                (file.segment_count == 0 || file.segment_size == sizeof(SegmentHeader)),
            "its tables have entries of the wrong size");

    const std::string_view segments = slice(image, file.segments, file.segment_count * sizeof(SegmentHeader));
    read_sections();
    for (std::size_t at = 0; at < segments.size(); at += sizeof(SegmentHeader)) {
        const auto segment = read_at<SegmentHeader>(segments, at);
        require(segment.size == 0 || is_in_bounds(image, segment.offset, segment.size),
                "a segment lies outside the file");
    }

    std::uint64_t table_bytes = 0;
    for (const Section& section : sections_) {
        if (section.type != type_symbols && section.type != type_rel && section.type != type_rela &&
            section.type != type_attributes)
            continue;
        table_bytes += section.bytes.size();
        require(table_bytes <= image.size(), "its tables overlap");
        if (section.type == type_symbols)
            read_symbols(section);
        else if (section.type != type_attributes)
            check_relocations(section);
        else
            for (std::string_view list = section.bytes; !list.empty();)
                take_attribute(list);
    }
}

void Cubin::read_sections() {
    const auto file = read_at<FileHeader>(image_, 0);
    const std::uint64_t count = std::min<std::uint64_t>(count_sections(image_, file), image_.size());
    const std::string_view table = slice(image_, file.sections, count * sizeof(SectionHeader));
    const auto header = [&](std::size_t index) { return read_at<SectionHeader>(table, index * sizeof(SectionHeader)); };
    require(count != 0 && header(0).type == 0 && header(0).name == 0, "its table of sections is not where it says");

    for (std::size_t index = 0; index < count; ++index) {
        const SectionHeader section = header(index);
        require(section.link < count, "a section is linked to one that does not exist");
        require((section.alignment & (section.alignment - 1)) == 0, "a section's alignment is no power of two");
        const std::string_view bytes = is_in_file(section) ? slice(image_, section.offset, section.size) : "";
        sections_.push_back({section.type, section.link, section.entry_size, {}, bytes});
    }
    const std::string_view names =
        strings_in(file.section_names == extended_index ? header(0).link : file.section_names);
    for (std::size_t index = 0; index < count; ++index)
        sections_[index].name = name_at(names, header(index).name);
}

void Cubin::read_symbols(const Section& table) {
    constexpr int global_binding = 1;
    require(table.entry_size == sizeof(Symbol) && table.bytes.size() % sizeof(Symbol) == 0,
            "its symbols have the wrong size");
    const std::string_view names = strings_in(table.link);
    for (std::size_t at = 0; at < table.bytes.size(); at += sizeof(Symbol)) {
        const auto symbol = read_at<Symbol>(table.bytes, at);
        require(symbol.section < sections_.size() || symbol.section >= first_reserved_index,
                "a symbol is in a section that does not exist");
        symbols_.push_back({name_at(names, symbol.name), kind_of_symbol(symbol), symbol.section != 0,
                            symbol.info >> 4 == global_binding, symbol.size});
    }
}

void Cubin::check_relocations(const Section& table) const {
    constexpr std::size_t symbol_index = 12;
    const std::size_t size = table.type == type_rela ? 24 : 16;
    require(table.bytes.size() % size == 0, "its relocations have the wrong size");
    const std::size_t symbol_count = sections_[table.link].bytes.size() / sizeof(Symbol);
    for (std::size_t at = 0; at < table.bytes.size(); at += size)
        require(read_at<std::uint32_t>(table.bytes, at + symbol_index) < symbol_count,
                "a relocation is of a symbol that does not exist");
}

std::string_view Cubin::strings_in(std::uint64_t section) const {
    require(section < sections_.size() && sections_[section].type == type_strings &&
                sections_[section].bytes.ends_with('\0'),
            "a table of names is missing or has no end");
    return sections_[section].bytes;
}

std::string_view Cubin::section_named(std::string_view section) const {
    const auto found =
        std::find_if(sections_.begin(), sections_.end(), [&](const Section& each) { return each.name == section; });
    return found != sections_.end() ? found->bytes : "";
}

CodeObject Cubin::code() const {
    constexpr std::uint32_t old_flag_arch_specific = 0x800, flag_arch_specific = 8;
    constexpr std::string_view attribute_arch_specific = "\2\11\1";
    constexpr std::size_t toolkit_in_note = 28;

    // Version 8 of the ABI moved the architecture up a byte, and the toolkit's version (130 is 13.0) into a note.
    const auto file = read_at<FileHeader>(image_, 0);
    const bool is_old = file.abi < 8;
    const std::string_view note = section_named(".note.nv.cuinfo");
    const int toolkit = is_old                                   ? static_cast<std::uint16_t>(file.version)
                        : is_in_bounds(note, toolkit_in_note, 2) ? read_at<std::uint16_t>(note, toolkit_in_note)
                                                                 : 120;
    bool is_arch_specific = (file.flags & (is_old ? old_flag_arch_specific : flag_arch_specific)) != 0;
    for (std::string_view list = section_named(".nv.compat"); !list.empty();)
        is_arch_specific |= take_attribute(list).starts_with(attribute_arch_specific);

    const Architecture architecture{capability_of((is_old ? file.flags : file.flags >> 8) & 0xFF),
                                    is_arch_specific ? 'a' : '\0'};
    // Any driver of the toolkit's major version takes its machine code.
    return {{.kind = CodeKind::cubin, .architecture = architecture, .oldest_cuda = toolkit / 10 * 1000}, image_};
}

} // namespace latecu::detail
