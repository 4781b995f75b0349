// The bytes of global memory that a launch has accessed.
#pragma once

#include "byte_set.hpp"
#include "fault.hpp"

#include <array>

namespace latecu::ptx {

struct DecodedKernel;

/// What a launch did to one allocation.
struct AllocationFootprint {
    /// Atomic stands for volatile, relaxed, acquiring and releasing too. An update is an atomic write.
    enum Use : std::uint8_t { read, write, atomic_read, atomic_write };
    static constexpr std::array uses{read, write, atomic_read, atomic_write};

    /// The offsets between which one instruction stayed.
    struct Reach {
        std::uint32_t site = 0;
        Use use{};
        std::uint64_t first = 0, end = 0;
    };

    std::uint64_t address = 0;
    std::array<ByteSet, uses.size()> bytes; ///< By Use, as offsets from `address`.
    std::vector<Reach> reaches;             ///< By site.
};

/// It leaves out textures, surfaces, blocks from `malloc`, and the parts of a vector load that nothing uses.
struct Footprint {
    /// The call stack of an instruction that used a byte in this way. It is empty if several lines may have. The
    /// kernel's Program has to be alive.
    std::vector<StackFrame> stack_at(const AllocationFootprint& allocation, AllocationFootprint::Use use,
                                     std::uint64_t offset) const;
    /// Adds another part of the same launch.
    void merge(Footprint other);

    const DecodedKernel* kernel = nullptr;
    std::vector<AllocationFootprint> allocations; ///< By rising address.
    /// Whether it ran a fence, an acquire or a release of a wider scope than a block's, by which it may have ordered
    /// its accesses with those of a kernel that ran beside it.
    bool synchronizes = false;
};

} // namespace latecu::ptx
