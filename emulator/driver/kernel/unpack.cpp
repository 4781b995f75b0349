#include "emulator/driver/kernel/unpack.hpp"
#include "emulator/driver/core/refusal.hpp"
#include "emulator/driver/kernel/decompress.h"
#include "emulator/ptx/syntax/parse.hpp"

namespace latecu::emulator {
namespace {

using detail::Compression;

decltype(&latecu_unpack_zstd) unpacker_for([[maybe_unused]] Compression compression) {
#ifdef LATECU_DECOMPRESSORS
    if (compression == Compression::zstd)
        return latecu_unpack_zstd;
    if (compression == Compression::lz4)
        return latecu_unpack_lz4;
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
                          "the image's PTX is compressed with {}, and latecu was built with LATECU_DECOMPRESSORS off",
                          library)
                    : "the image's PTX is compressed in an unknown way") +
           ". Have nvcc leave it plain, with -Xfatbin -compress=false";
}

std::string unpack(const detail::CodeObject& code) {
    if (code.compression == Compression::none)
        return std::string(code.bytes);
    require(code.unpacked_size <= ptx::limits::text_bytes && code.bytes.size() <= ptx::limits::text_bytes,
            sys::error_invalid_image, "the image cannot be read: a compressed entry claims more than 1 GiB");
    // It is left untouched, so that a false claim costs no memory.
    const std::unique_ptr<char[]> room(new char[code.unpacked_size]);
    const int size = unpacker_for(code.compression)(code.bytes.data(), static_cast<int>(code.bytes.size()), room.get(),
                                                    static_cast<int>(code.unpacked_size));
    require(size >= 0, sys::error_invalid_image, "the image cannot be read: a compressed entry is damaged");
    return {room.get(), static_cast<std::size_t>(size)};
}

} // namespace latecu::emulator
