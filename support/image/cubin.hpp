// Reads and validates cubins, which are 64-bit ELF files of GPU machine code.
#pragma once

#include "support/image/code_object.hpp"

namespace latecu::detail {

constexpr std::string_view elf_magic = "\177ELF";

/// Whether the bytes begin an ELF file for a CPU.
bool is_host_elf(std::string_view bytes) noexcept;

/// The size of a cubin that comes as a bare pointer. It trusts the headers.
std::uint64_t cubin_size(const char* start);

struct CubinSymbol {
    enum class Kind { kernel, function, variable, reference, other }; ///< A reference is to a texture or the like.

    std::string_view name;
    Kind kind;
    bool is_defined;
    bool is_global; ///< Neither local nor weak.
    std::uint64_t size;
};

/// A view of a cubin whose offsets, sizes and indices have all been checked, since the driver does not check them.
class Cubin {
public:
    /// Throws BadImage.
    explicit Cubin(std::string_view image);

    CodeObject code() const;
    const std::vector<CubinSymbol>& symbols() const noexcept { return symbols_; }

private:
    struct Section {
        std::uint32_t type, link;
        std::uint64_t entry_size;
        std::string_view name, bytes;
    };

    void read_sections();
    void read_symbols(const Section& table);
    void check_relocations(const Section& table) const;
    std::string_view strings_in(std::uint64_t section) const;
    std::string_view section_named(std::string_view section) const;

    std::string_view image_;
    std::vector<Section> sections_;
    std::vector<CubinSymbol> symbols_;
};

} // namespace latecu::detail
