#include "runtime/memory/channels.hpp"

#include <tuple>

namespace latecu::runtime {
namespace {

constexpr TexelFormat formats[] = {
    {cudaChannelFormatKindUnsigned, sys::ad_format_unsigned_int8, 8, 0},
    {cudaChannelFormatKindUnsigned, sys::ad_format_unsigned_int16, 16, 0},
    {cudaChannelFormatKindUnsigned, sys::ad_format_unsigned_int32, 32, 0},
    {cudaChannelFormatKindSigned, sys::ad_format_signed_int8, 8, 0},
    {cudaChannelFormatKindSigned, sys::ad_format_signed_int16, 16, 0},
    {cudaChannelFormatKindSigned, sys::ad_format_signed_int32, 32, 0},
    {cudaChannelFormatKindFloat, sys::ad_format_half, 16, 0},
    {cudaChannelFormatKindFloat, sys::ad_format_float, 32, 0},
    {cudaChannelFormatKindNV12, sys::ad_format_nv12, 8, 3},
    {cudaChannelFormatKindUnsignedNormalized8X1, sys::ad_format_unorm_int8x1, 8, 1},
    {cudaChannelFormatKindUnsignedNormalized8X2, sys::ad_format_unorm_int8x2, 8, 2},
    {cudaChannelFormatKindUnsignedNormalized8X4, sys::ad_format_unorm_int8x4, 8, 4},
    {cudaChannelFormatKindUnsignedNormalized16X1, sys::ad_format_unorm_int16x1, 16, 1},
    {cudaChannelFormatKindUnsignedNormalized16X2, sys::ad_format_unorm_int16x2, 16, 2},
    {cudaChannelFormatKindUnsignedNormalized16X4, sys::ad_format_unorm_int16x4, 16, 4},
    {cudaChannelFormatKindSignedNormalized8X1, sys::ad_format_snorm_int8x1, 8, 1},
    {cudaChannelFormatKindSignedNormalized8X2, sys::ad_format_snorm_int8x2, 8, 2},
    {cudaChannelFormatKindSignedNormalized8X4, sys::ad_format_snorm_int8x4, 8, 4},
    {cudaChannelFormatKindSignedNormalized16X1, sys::ad_format_snorm_int16x1, 16, 1},
    {cudaChannelFormatKindSignedNormalized16X2, sys::ad_format_snorm_int16x2, 16, 2},
    {cudaChannelFormatKindSignedNormalized16X4, sys::ad_format_snorm_int16x4, 16, 4},
    {cudaChannelFormatKindUnsignedNormalized1010102, sys::ad_format_unorm_int_101010_2, 8, 4},
    {cudaChannelFormatKindUnsignedBlockCompressed1, sys::ad_format_bc1_unorm, 8, 4, 8},
    {cudaChannelFormatKindUnsignedBlockCompressed1SRGB, sys::ad_format_bc1_unorm_srgb, 8, 4, 8},
    {cudaChannelFormatKindUnsignedBlockCompressed2, sys::ad_format_bc2_unorm, 8, 4, 16},
    {cudaChannelFormatKindUnsignedBlockCompressed2SRGB, sys::ad_format_bc2_unorm_srgb, 8, 4, 16},
    {cudaChannelFormatKindUnsignedBlockCompressed3, sys::ad_format_bc3_unorm, 8, 4, 16},
    {cudaChannelFormatKindUnsignedBlockCompressed3SRGB, sys::ad_format_bc3_unorm_srgb, 8, 4, 16},
    {cudaChannelFormatKindUnsignedBlockCompressed7, sys::ad_format_bc7_unorm, 8, 4, 16},
    {cudaChannelFormatKindUnsignedBlockCompressed7SRGB, sys::ad_format_bc7_unorm_srgb, 8, 4, 16},
    {cudaChannelFormatKindUnsignedBlockCompressed4, sys::ad_format_bc4_unorm, 8, 1, 8},
    {cudaChannelFormatKindSignedBlockCompressed4, sys::ad_format_bc4_snorm, 8, 1, 8},
    {cudaChannelFormatKindUnsignedBlockCompressed5, sys::ad_format_bc5_unorm, 8, 2, 16},
    {cudaChannelFormatKindSignedBlockCompressed5, sys::ad_format_bc5_snorm, 8, 2, 16},
    {cudaChannelFormatKindUnsignedBlockCompressed6H, sys::ad_format_bc6h_uf16, 16, 3, 16},
    {cudaChannelFormatKindSignedBlockCompressed6H, sys::ad_format_bc6h_sf16, 16, 3, 16},
};

TexelFormat with_channels(TexelFormat format, unsigned channels) {
    if (format.channels == 0)
        format.channels = channels;
    return format;
}

} // namespace

TexelFormat TexelFormat::of(const cudaChannelFormatDesc& wanted) {
    const auto fields = [](const cudaChannelFormatDesc& of) { return std::tuple(of.x, of.y, of.z, of.w, of.f); };
    for (const TexelFormat& format : formats)
        for (const unsigned channels : {1U, 2U, 4U})
            if (const TexelFormat found = with_channels(format, channels);
                fields(found.description()) == fields(wanted))
                return found;
    fail(cudaErrorInvalidChannelDescriptor);
}

TexelFormat TexelFormat::of(sys::ArrayFormat wanted, unsigned channels) {
    for (const TexelFormat& format : formats)
        if (format.format == wanted)
            return with_channels(format, channels);
    fail(cudaErrorInvalidChannelDescriptor);
}

TexelFormat TexelFormat::of(cudaArray_t array) {
    const sys::Array3dDescriptor shape = get(&Driver::Array3DGetDescriptor_v2, array);
    return of(shape.Format, shape.NumChannels);
}

cudaChannelFormatDesc TexelFormat::description() const {
    if (kind == cudaChannelFormatKindUnsignedNormalized1010102)
        return {10, 10, 10, 2, kind};
    return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 3 ? bits : 0, kind};
}

size_t TexelFormat::bytes_of(size_t count) const {
    require(count <= SIZE_MAX / element_bytes());
    return count * element_bytes();
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
    return {x, y, z, w, kind};
}

} // namespace latecu::runtime
