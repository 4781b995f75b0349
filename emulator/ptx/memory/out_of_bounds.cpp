// Accesses that are not wholly within bounds: the few that are allowed, and the faults that describe the rest.
#include "host_atomics.hpp"
#include "memory_unit.hpp"

namespace latecu::ptx {
namespace {

/// Completes "which is ...", for an address above all global memory.
const char* describe_window(u64 address) {
    switch (address & ~(window::size - 1)) {
    case window::shared:
        return "a generic address of shared memory";
    case window::local:
        return "a generic address of local memory";
    case window::parameters:
        return "a generic address of the kernel's parameters";
    default:
        return address >> 56 == window::functions >> 56 ? "the address of a function" : "in no kind of memory";
    }
}

/// For a bad access to shared memory in a cluster. It returns if the fault would be the same in the block's own.
void refuse_if_remote(const Gang& gang, const Op& op, const AccessSpec& spec, u64 address, unsigned lane, s64 offset) {
    const u32 rank = rank_at(address), blocks = gang.grid->blocks_in_cluster;
    if (rank == gang.block->rank || address % spec.size != 0)
        return;
    const std::string access = describe(spec.kind, spec.size);
    const std::string theirs = "the shared memory of the block of rank " + std::to_string(rank);
    if (spec.space == Space::shared) {
        if (rank < blocks)
            gang.fail(op, lane, Finding::Kind::illegal_instruction,
                      access + " is to " + theirs + ", which takes .shared::cluster or a generic address");
        return;
    }
    if (gang.block->cluster->block(rank))
        gang.fail(op, lane, Finding::Kind::remote_access, access + " is out of bounds",
                  AccessTarget{theirs, gang.grid->shared_bytes(), offset});
    gang.fail(op, lane, Finding::Kind::remote_access,
              access + " is to " + theirs +
                  (rank < blocks ? ", which has exited" : ", in a cluster of " + std::to_string(blocks)));
}

} // namespace

// A read is given a copy of the word, so loads need no special case.
std::byte* MemoryUnit::check_partial_word(Gang& gang, const Op& op, const AccessSpec& spec, u64 address,
                                          unsigned lane) {
    if (!spec.may_be_widened || address % spec.size != 0)
        refuse(gang, op, spec, address, lane);
    const u64 start = address & ~u64{sizeof(u32) - 1};
    MemoryRegion region;
    u32 inside = 0;
    for (u64 byte = address; byte - address < spec.size; ++byte) {
        if (inside == 0)
            region = look_up(gang, op, spec.space, byte, lane);
        if (region.holds(byte, 1))
            inside |= u32{0xFF} << 8 * (byte - start);
    }
    if (inside == 0 || !region.allows(spec))
        refuse(gang, op, spec, address, lane);

    auto* const word = reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(region.data) +
                                                    (start - region.start) + region.offset_of(gang.geometry, lane));
    if (involves_deferred_adds(spec))
        order_with_deferred_adds(region, spec);
    if (spec.writes()) {
        partial_lanes_.add(lane);
        partial_words_[lane] = inside;
        return word;
    }
    partial_words_[lane] = (load_partial_word(word) & inside) | (outside_pattern & ~inside);
    return reinterpret_cast<std::byte*>(&partial_words_[lane]) + (address - start);
}

void MemoryUnit::refuse(Gang& gang, const Op& op, const AccessSpec& spec, u64 address, unsigned lane) {
    MemoryRegion region = look_up(gang, op, spec.space, address, lane);
    // Just below a window is where a negative index into it leads.
    if (region.space == Space::global && spec.space == Space::generic && address >= window::shared / 2)
        if (const MemoryRegion above = look_up(gang, op, Space::generic, address + window::size / 2, lane);
            above.space != Space::global)
            region = above;

    const std::string size = std::to_string(spec.size);
    const std::string access = describe(spec.kind, spec.size);
    const auto offset = spec.is_wide ? static_cast<s64>(address - region.start)
                                     : static_cast<s32>(static_cast<u32>(address - region.start));
    Host& host = gang.grid->host();
    const std::string at_address = access + " is at " + hexadecimal(address) + ", which is ";

    // A generic address that was never converted is far outside the local or the parameter space, on either side.
    const bool is_own_space = spec.space == Space::local || spec.space == Space::param;
    if (is_own_space && address + window::size >= 2 * window::size)
        gang.fail(op, lane, Finding::Kind::illegal_address,
                  at_address + "not in ." + std::string(spelling(spec.space)) + " space: it is " +
                      (address >= window::shared ? describe_window(address) : host.describe(address)));

    AccessTarget target{"the kernel's parameters", region.size, offset};
    if (region.space == Space::shared) {
        if (gang.block->cluster)
            refuse_if_remote(gang, op, spec, address, lane, offset);
        const bool is_inside = region.holds(address, spec.size);
        target = is_inside || gang.grid->code.is_instrumented
                     ? gang.grid->target_in_shared(offset)
                     : AccessTarget{"the block's shared memory", region.size, offset};
    } else if (region.space == Space::local) {
        target.description = "the thread's local memory";
    } else if (region.space == Space::global) {
        if (address >= window::shared)
            gang.fail(op, lane, Finding::Kind::illegal_address,
                      at_address + "not in global memory: it is " + describe_window(address));
        const Allocation meant = host.find(address);
        if (meant.size == 0)
            gang.fail(op, lane, Finding::Kind::illegal_address, at_address + host.describe(address));
        target = {host.describe(address), meant.size, static_cast<s64>(address - meant.address), meant.address};
        if (!meant.data && address - meant.address < meant.size)
            gang.fail(op, lane, Finding::Kind::illegal_address, access + " is to memory that it may not use", target);
    }
    if (address % spec.size != 0)
        gang.fail(op, lane, Finding::Kind::misaligned, access + " is not aligned to " + size + " bytes", target);
    gang.fail(op, lane, Finding::Kind::illegal_address,
              access + (region.holds(address, spec.size) ? " is to read-only memory" : " is out of bounds"), target);
}

} // namespace latecu::ptx
