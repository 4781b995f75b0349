// Arrays and mipmapped arrays. Their handles and flags are the driver's.
#pragma once

#include "runtime/core/failure.hpp"

namespace latecu::runtime {

sys::Array3dDescriptor array_descriptor(const cudaChannelFormatDesc& channels, cudaExtent extent, unsigned flags);

} // namespace latecu::runtime
