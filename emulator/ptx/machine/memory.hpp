// Turns a kernel's addresses into the host's, and checks them on the way.
#pragma once

#include "block.hpp"

namespace latecu::ptx {

/// What an instruction does to memory. It is the state of the ops that access any.
struct Reference {
    bool writes() const { return kind != Access::Kind::read; }

    s64 offset = 0; ///< Added to the address in the op's first source.
    Space space = Space::generic;
    u8 size = 0;
    bool is_wide = true; ///< Otherwise the address has 32 bits, and the sum wraps round at that.
    Access::Kind kind = Access::Kind::read;
    Order order = Order::weak;
    Scope scope = Scope::system;
    bool returns_value = true;
};

/// A stretch of addresses that all may be used.
struct Region {
    bool holds(u64 address, u64 bytes) const { return address - start < size && size - (address - start) >= bytes; }
    bool allows(const Reference& reference) const { return !is_read_only || !reference.writes(); }

    u64 start = 0, size = 0;
    std::byte* data = nullptr;
    u32 stride = 0; ///< Between lanes, in local memory.
    Space space = Space::global;
    bool is_read_only = false;
    Written* written = nullptr;
};

/// Host addresses that rise evenly along each half of each warp.
struct Sweep {
    std::byte* of(const Geometry& geometry, std::size_t lane) const {
        return reinterpret_cast<std::byte*>(
            first + static_cast<std::uintptr_t>(across * geometry.column_of[lane] + down * geometry.row_of[lane]));
    }

    std::uintptr_t first = 0; ///< The first lane's, which may be idle and out of bounds.
    std::ptrdiff_t across = 0, down = 0;
    std::ptrdiff_t half = 0; ///< From a warp's first half to its second.
};

/// A pointer for each lane. Those of the idle lanes of active warps point to bytes that may be read and written.
using Pointers = std::byte* const*;

/// One host thread's view of memory. What is out of bounds or misaligned throws a Fault.
class Memory {
public:
    /// Forgets what the host has said.
    void forget();

    /// Succeeds if the addresses in the op's first source make a sweep, are good, and are not observed.
    bool sweep(Gang& gang, const Op& op, const Reference& reference, Sweep& found);

    /// The addresses in a source, with the offset, for each lane of the active warps. The next call overwrites them.
    const u64* addresses(Gang& gang, Slot slot, const Reference& reference);
    /// Checks the active lanes' addresses. The next call overwrites the result.
    Pointers locate(Gang& gang, const Op& op, const Reference& reference, const u64* addresses);
    /// Tells observers of an access that `locate` has checked.
    void report(Gang& gang, const Op& op, const Reference& reference, const u64* addresses, const Mask& lanes,
                const Mask& stored, const Mask& unchanged = {});
    /// All three, for the address in the op's first source.
    Pointers access(Gang& gang, const Op& op, const Reference& reference);
    /// Checks, makes and reports a plain store. `values` has `reference.size` bytes for each lane of the gang.
    void store(Gang& gang, const Op& op, const Reference& reference, const u64* addresses, const std::byte* values);
    /// Checks and reports one lane's access.
    std::byte* access(Gang& gang, const Op& op, const Reference& reference, u64 address, unsigned lane);

private:
    /// The region that holds an address in all active lanes, or else an empty one.
    Region region_of(Gang& gang, const Op& op, Space space, u64 address);
    /// The same for one lane, unless `lane` is `gang_size`.
    Region look_up(Gang& gang, const Op& op, Space space, u64 address, unsigned lane);
    Region ask_host(Gang& gang, u64 address);
    std::byte* check(Gang& gang, const Op& op, const Reference& reference, u64 address, unsigned lane);
    [[noreturn]] void refuse(Gang& gang, const Op& op, const Reference& reference, u64 address, unsigned lane);

    std::array<Region, 64> hints_;  ///< What an instruction last reached, by its site.
    std::array<Region, 32> recent_; ///< The host's last answers.
    std::size_t answers_ = 0;
    std::array<u64, gang_size> addresses_{};
    std::array<std::byte*, gang_size> pointers_{};
    std::array<std::byte, 32> sink_{};
};

} // namespace latecu::ptx
