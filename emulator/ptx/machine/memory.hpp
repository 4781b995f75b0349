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

/// Host addresses that rise evenly across a gang.
struct Sweep {
    std::byte* first = nullptr; ///< Null if they do not.
    std::ptrdiff_t across = 0, down = 0;
};

/// A pointer for each lane. Those of the idle lanes of active warps point to bytes that may be read and written.
using Pointers = std::byte* const*;

/// One host thread's view of memory. What is out of bounds or misaligned throws a Fault.
class Memory {
public:
    /// Forgets what the host has said.
    void forget();

    /// Succeeds if the address in the op's first source is not varying, is good in every lane of the gang, whether
    /// active or not, and nobody observes it.
    LATECU_PTX_INLINE Sweep sweep(Gang& gang, const Op& op, const Reference& reference) {
        const Contents& address = gang[op.source()];
        if (address.shape == varying || gang.is_observed)
            return {};
        const auto [least, most, are_known] = address.bounds<u64>(gang.geometry);
        u64 first = address.base + reference.offset;
        if (!reference.is_wide)
            first = static_cast<u32>(first);
        const u64 lowest = first - (address.base - least);
        const Region region = region_of(gang, op, reference.space, first);
        if (!are_known || ((first | address.across | address.down) & (reference.size - 1)) != 0 ||
            !region.holds(lowest, most - least + reference.size) || !region.allows(reference))
            return {};
        return {region.data + (first - region.start), address.across + region.stride,
                address.down + s64{region.stride} * gang.geometry.columns};
    }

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
    LATECU_PTX_INLINE Region region_of(Gang& gang, const Op& op, Space space, u64 address) {
        if (space == Space::shared)
            return {gang.grid->code.shared_start, gang.grid->shared_bytes(), gang.block->shared, 0, Space::shared};
        const Region& hint = hints_[op.site % hints_.size()];
        if (space != Space::local && space != Space::param && hint.holds(address, 1))
            return hint;
        return look_up(gang, op, space, address, gang_size);
    }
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
