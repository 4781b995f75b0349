// Lists the code objects in a kernel image. PTX, a cubin or Tile IR is one code object, and a fatbin holds several.
#pragma once

#include "support/image/bytes.hpp"

#include <latecu/image_info.hpp>

#include <optional>
#include <vector>

namespace latecu::detail {

enum class ImageKind { ptx, cubin, fatbin, tile_ir };

enum class Compression { none, lz4, zstd, other };

struct CodeObject : ImageEntry {
    /// A part of the image. Compressed, it is one raw LZ4 block or one zstd frame; plain PTX stops before its NUL.
    std::string_view bytes{};
    Compression compression = Compression::none;
    /// What compressed bytes claim to unpack to. PTX then ends in one or more NULs.
    std::uint64_t unpacked_size = 0;
};

/// Judges by the magic number alone. An image that has none is taken for PTX.
ImageKind kind_of(std::string_view image) noexcept;

/// Validates an image, except inside compressed entries, and lists its code objects. Throws BadImage.
std::vector<CodeObject> read_image(std::string_view image);

/// Finds the end of an image that comes as a bare pointer, as cuModuleLoadData's does. It trusts the headers, and PTX
/// ends at its NUL. The CUDA runtime's wrapper gives its fatbin. Tile IR states no size, and gives only its magic
/// number.
std::string_view image_at(const void* start);

/// 90 is sm_90.
constexpr ComputeCapability capability_of(std::uint32_t number) noexcept {
    return {static_cast<int>(number / 10), static_cast<int>(number % 10)};
}

/// Reads "sm_90a", "compute_90a" or "90a".
std::optional<Architecture> parse_architecture(std::string_view name) noexcept;

/// "sm_90a".
std::string architecture_text(Architecture architecture);

} // namespace latecu::detail
