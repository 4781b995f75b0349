#include "support/image/code_object.hpp"

#include "support/image/cubin.hpp"
#include "support/image/fatbin.hpp"
#include "support/image/ptx_text.hpp"
#include "support/take.hpp"

#include <algorithm>
#include <charconv>

namespace latecu::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view tile_ir_magic = "\177TileIR\0"sv;

/// The number of line ends, if every one of them is CRLF, and otherwise zero.
std::size_t count_crlf(std::string_view image) {
    std::size_t count = 0;
    for (std::size_t at = image.find('\n'); at != std::string_view::npos; at = image.find('\n', at + 1), ++count)
        if (at == 0 || image[at - 1] != '\r')
            return 0;
    return count;
}

/// Reads a cubin or a fatbin. Git and FTP convert the line ends of a file that they take for text, so this looks for
/// that damage, which the sizes reveal even inside compressed entries.
std::vector<CodeObject> read_binary(std::string_view image, ImageKind kind) {
    const char* const crlf_advice = "its line ends were converted to CRLF: copy it as a binary file (\"-text\" in "
                                    ".gitattributes)";
    const std::size_t line_ends = count_crlf(image);
    try {
        if (line_ends != 0 && kind == ImageKind::fatbin && image.size() - line_ends == fatbin_size(image))
            throw BadImage("it is a damaged fatbin");
        return kind == ImageKind::fatbin ? read_fatbin(image) : std::vector{Cubin(image).code()};
    } catch (const BadImage& error) {
        if (line_ends == 0)
            throw;
        throw BadImage(text("{}; {}", error.what(), crlf_advice));
    }
}

} // namespace

ImageKind kind_of(std::string_view image) noexcept {
    return image.starts_with(elf_magic)       ? ImageKind::cubin
           : image.starts_with(fatbin_magic)  ? ImageKind::fatbin
           : image.starts_with(tile_ir_magic) ? ImageKind::tile_ir
                                              : ImageKind::ptx;
}

std::vector<CodeObject> read_image(std::string_view image) {
    if (image.empty() || image == "\0"sv)
        throw BadImage("it is empty");
    const ImageKind kind = kind_of(image);
    if (kind == ImageKind::ptx)
        return {read_ptx(image)};
    if (kind == ImageKind::tile_ir)
        return {CodeObject{{.kind = CodeKind::tile_ir, .oldest_cuda = 13010}, image}};
    return read_binary(image, kind);
}

std::string_view image_at(const void* start) {
    const char* const bytes = static_cast<const char*>(start);
    const auto starts_with = [bytes](std::string_view magic) {
        return std::strncmp(bytes, magic.data(), magic.size()) == 0;
    };
    if (starts_with("\xB1\x43\x62\x46")) // The CUDA runtime's wrapper: this magic number, a version, and a pointer.
        return image_at(read_at<const void*>({bytes, 8 + sizeof start}, 8));
    if (starts_with(fatbin_magic))
        return {bytes, fatbin_size({bytes, fatbin_header_size})};
    if (starts_with(elf_magic))
        return {bytes, cubin_size(bytes)};
    return starts_with(tile_ir_magic) ? std::string_view(bytes, tile_ir_magic.size()) : bytes;
}

std::optional<Architecture> parse_architecture(std::string_view name) noexcept {
    if (!take_prefix(name, "sm_"))
        take_prefix(name, "compute_");
    const char suffix = name.ends_with('a') || name.ends_with('f') ? name.back() : '\0';
    const char* const end = name.data() + name.size() - (suffix != '\0' ? 1 : 0);
    std::uint16_t number = 0;
    if (const auto read = std::from_chars(name.data(), end, number); read.ptr != end || number < 10)
        return std::nullopt;
    return Architecture{capability_of(number), suffix};
}

std::string architecture_text(Architecture architecture) {
    return text("sm_{}{}{}", architecture.compute_capability.major, architecture.compute_capability.minor,
                std::string_view(&architecture.suffix, architecture.suffix != '\0' ? 1 : 0));
}

} // namespace latecu::detail
