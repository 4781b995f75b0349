// The runtime describes a texel by the bits of each channel, and the driver by a format and a number of channels.
#pragma once

#include "runtime/core/failure.hpp"

namespace latecu::runtime {

struct TexelFormat {
    cudaChannelFormatKind kind;
    sys::ArrayFormat format;
    int bits;          ///< Of each channel.
    unsigned channels; ///< In the table, zero where the format takes any number.
    /// A block-compressed format keeps 4 by 4 texels in this many bytes. Zero for the others.
    size_t block_bytes = 0;

    /// Fail with cudaErrorInvalidChannelDescriptor if there is no such format.
    static TexelFormat of(const cudaChannelFormatDesc& description);
    static TexelFormat of(sys::ArrayFormat format, unsigned channels);
    static TexelFormat of(cudaArray_t array);

    cudaChannelFormatDesc description() const;

    bool is_integer() const { return kind == cudaChannelFormatKindSigned || kind == cudaChannelFormatKindUnsigned; }
    bool is_float() const {
        return kind == cudaChannelFormatKindFloat || format == sys::ad_format_bc6h_uf16 ||
               format == sys::ad_format_bc6h_sf16;
    }

    /// Copies move whole elements: texels, or blocks of them.
    size_t element_bytes() const { return block_bytes != 0 ? block_bytes : bits * channels / 8; }
    size_t element_side() const { return block_bytes != 0 ? 4 : 1; }
    size_t elements(size_t texels) const { return texels / element_side() + (texels % element_side() != 0); }
    /// Fails if the product overflows.
    size_t bytes_of(size_t count) const;
    size_t row_bytes(size_t texels) const { return bytes_of(elements(texels)); }
};

} // namespace latecu::runtime
