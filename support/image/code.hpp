// The pieces of code in an image: PTX, a cubin, Tile IR, or a fatbin of several.
#pragma once

#include "support/image/bytes.hpp"

#include <latecu/image_info.hpp>

#include <optional>
#include <vector>

namespace latecu::detail {

enum class ImageKind { ptx, cubin, fatbin, tile_ir };

enum class Compression { none, lz4, zstd, other };

struct Code : ImageEntry {
    /// A part of the image. Compressed, it is one raw LZ4 block or one zstd frame; plain PTX stops before its NUL.
    std::string_view bytes{};
    Compression compression = Compression::none;
    /// What compressed bytes claim to unpack to. PTX then ends in one or more NULs.
    std::uint64_t unpacked_size = 0;
};

/// By the first bytes alone. Whatever is not one of the binary kinds can only be PTX.
ImageKind kind_of(std::string_view image) noexcept;

/// Checks all of an image's structure but for what is compressed, and lists its code. Throws BadImage.
std::vector<Code> read_image(std::string_view image);

/// The extent of an image that comes with no size, as the driver's do: its headers are believed, and text ends at a
/// NUL. The CUDA runtime's wrapper stands for its fatbin. Of Tile IR, which states no size, only the mark is given.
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
