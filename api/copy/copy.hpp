// The checks and waits that copies share with fills and with graph nodes.
#pragma once

#include "api/core/region.hpp"

#include <latecu/capabilities.hpp>
#include <latecu/copy.hpp>

#include <utility>

namespace latecu::detail {

/// Checks that one region can be copied to the other, and gives both the same extent.
std::pair<Region, Region> match_for_copy(const Region& from, const Region& to);

/// Whether the GPU itself reaches memory that came to us as pageable, and so may still be at it when the driver
/// returns. Truly pageable memory goes through a buffer, but a std::span can hide pinned memory, and some systems reach
/// any.
bool gpu_reads_in_place(const Region& pageable, const DeviceInfo& device);

/// Blocks until the work that latecu knows to be using the memory is done.
void wait_until_idle(const Region& region);

/// Tells memory that a stream was just given work that uses it.
void note_use(const Region& region, const StreamBase& stream);

} // namespace latecu::detail
