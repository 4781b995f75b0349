// Where shared, local and parameter memory lie, in their own state spaces and among generic addresses.
#pragma once

#include "../simd/lanes.hpp"

namespace latecu::ptx {

/// The ranges of generic addresses that stand for other state spaces. No host has addresses as high.
namespace window {
inline constexpr u64 size = u64{1} << 32;
inline constexpr u64 shared = u64{0x10} << 56, local = u64{0x11} << 56, parameters = u64{0x12} << 56;
inline constexpr u64 functions = u64{0x13} << 56;
inline constexpr u64 grid = u64{0x14} << 56; ///< The workspace of a cooperative grid's barrier.
} // namespace window

/// Where shared variables start. As on a GPU, cooperative groups may use what lies before.
inline constexpr u64 reserved_shared_bytes = 1024;
/// Where a kernel's parameters start in their space. Lower addresses are a function's, which are in local memory.
inline constexpr u64 first_parameter = u64{1} << 30;
inline constexpr u64 max_local_bytes = u64{1} << 20, max_shared_bytes = u64{1} << 24;

/// As on a GPU, each block of a cluster has its own range of shared addresses, and its rank is their top byte.
inline constexpr unsigned max_blocks_in_cluster = 16;
constexpr u64 shared_base_of(u32 rank) {
    return rank % 256 * max_shared_bytes;
}
/// For a shared address, or a generic one of shared memory.
constexpr u32 rank_at(u64 address) {
    return static_cast<u32>(address / max_shared_bytes % 256);
}

} // namespace latecu::ptx
