#include "emulator/driver/kernel/unpack.hpp"
#include "emulator/driver/core/refusal.hpp"
#include "emulator/ptx/syntax/parse.hpp"

#ifdef LATECU_HAS_LZ4
#include <lz4.h>
#endif
#ifdef LATECU_HAS_ZSTD
#include <zstd.h>
#endif

namespace latecu::emulator {
namespace {

using detail::Compression;

// Gives the size that came out, or nothing if the bytes are damaged.
using Unpacker = std::optional<std::size_t> (*)(std::string_view packed, std::span<char> room);

Unpacker unpacker_for([[maybe_unused]] Compression compression) {
#ifdef LATECU_HAS_ZSTD
    if (compression == Compression::zstd)
        return [](std::string_view packed, std::span<char> room) {
            const std::size_t size = ZSTD_decompress(room.data(), room.size(), packed.data(), packed.size());
            return ZSTD_isError(size) ? std::nullopt : std::optional(size);
        };
#endif
#ifdef LATECU_HAS_LZ4
    if (compression == Compression::lz4)
        return [](std::string_view packed, std::span<char> room) {
            const int size = LZ4_decompress_safe(packed.data(), room.data(), static_cast<int>(packed.size()),
                                                 static_cast<int>(room.size()));
            return size < 0 ? std::nullopt : std::optional<std::size_t>(size);
        };
#endif
    return nullptr;
}

} // namespace

bool can_unpack(Compression compression) {
    return compression == Compression::none || unpacker_for(compression) != nullptr;
}

std::string why_packed(Compression compression) {
    const char* const library = compression == Compression::zstd  ? "zstd"
                                : compression == Compression::lz4 ? "LZ4"
                                                                  : nullptr;
    return (library ? detail::text(
                          "the image's PTX is compressed with {0}, and latecu was built without {0}'s static library",
                          library)
                    : "the image's PTX is compressed in an unknown way") +
           ". Have nvcc leave it plain, with -Xfatbin -compress=false";
}

std::string unpack(const detail::Code& code) {
    if (code.compression == Compression::none)
        return std::string(code.bytes);
    require(code.unpacked_size <= ptx::limits::text_bytes && code.bytes.size() <= ptx::limits::text_bytes,
            sys::error_invalid_image, "the image cannot be read: a compressed entry claims more than 1 GiB");
    // It is left untouched, so that a false claim costs no memory.
    const std::unique_ptr<char[]> room(new char[code.unpacked_size]);
    const auto size =
        unpacker_for(code.compression)(code.bytes, {room.get(), static_cast<std::size_t>(code.unpacked_size)});
    require(size.has_value(), sys::error_invalid_image, "the image cannot be read: a compressed entry is damaged");
    return {room.get(), size.value_or(0)};
}

} // namespace latecu::emulator
