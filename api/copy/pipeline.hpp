// One staged copy: the crew moves chunks between pageable memory and a ring while the GPU moves others on.
#pragma once

#include "api/copy/ring.hpp"
#include "api/core/region.hpp"

namespace latecu::detail {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// Whether chunks of a ring of this size can reach the device's side of a copy in a few calls of the driver each.
bool suits_pipeline(const Region& device, std::size_t ring_bytes) noexcept;

/// Copies between pageable memory and the device, on a stream of the current context. When it returns or throws,
/// neither the crew nor the GPU is using the memory or the ring.
void run_pipeline(const Region& from, const Region& to, sys::Stream stream, Ring& ring, Crew& crew, std::size_t desk);

} // namespace latecu::detail
