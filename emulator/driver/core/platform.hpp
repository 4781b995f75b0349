// The little that the simulator needs from the operating system.
#pragma once

#include <cstddef>

namespace latecu::sim::platform {

/// Takes a range of addresses that cannot yet be read or written. Null on failure.
std::byte* reserve(std::size_t size);
/// Makes part of a reserved range usable. It reads as zeros, and costs memory only as it is touched.
bool commit(std::byte* start, std::size_t size);
/// Undoes `commit`.
void decommit(std::byte* start, std::size_t size);
/// Undoes `reserve`.
void release(std::byte* start, std::size_t size);

/// Has these called around each fork, where there is such a thing.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

} // namespace latecu::sim::platform
