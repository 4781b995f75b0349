// What an observer is told of an instruction that accesses memory.
#pragma once

#include "host.hpp"

#include <span>

namespace latecu::ptx {

class Gang;
struct Op;

/// A block's index with x varying fastest.
using BlockId = std::uint64_t;
/// Identifies one instruction of a decoded kernel.
using Site = std::uint32_t;

/// `volatile_` is relaxed at system scope to the hardware, but C++ gives it no such meaning.
enum class Order : std::uint8_t { weak, volatile_, relaxed, acquire, release, acq_rel, sequential };
enum class Scope : std::uint8_t { block, device, system };

/// Rows of consecutive threads, whose offsets are evenly spaced. Most accesses are one tile, however many threads make
/// them.
struct Tile {
    static Tile row(std::uint64_t offset, std::int64_t step, unsigned thread, unsigned length) {
        return {offset, step, 0, static_cast<std::uint16_t>(thread), static_cast<std::uint16_t>(length), 1, 0};
    }

    /// Calls `visit(first thread, its offset)` for each row.
    template <class Visit>
    void for_each_row(const Visit& visit) const {
        for (unsigned i = 0; i < rows; ++i)
            visit(thread + i * pitch, offset + static_cast<std::uint64_t>(row_step) * i);
    }
    /// Calls `visit(thread, offset)` in rising order of threads.
    template <class Visit>
    void for_each_thread(const Visit& visit) const {
        for_each_row([&](unsigned first, std::uint64_t start) {
            for (unsigned i = 0; i < length; ++i)
                visit(first + i, start + static_cast<std::uint64_t>(step) * i);
        });
    }

    std::uint64_t offset;              ///< The first thread's.
    std::int64_t step, row_step;       ///< From one thread of a row to the next, and from one row to the next.
    std::uint16_t thread;              ///< The number in its block of the first.
    std::uint16_t length, rows, pitch; ///< `pitch` is how many threads lie from the start of one row to the next.
};

/// What one instruction does for the threads of a gang in one allocation. It is in bounds, and the threads go in rising
/// order.
struct Access {
    enum class Kind : std::uint8_t { read, write, update };

    template <class Visit>
    void for_each_thread(const Visit& visit) const {
        for (const Tile& tile : tiles)
            tile.for_each_thread(visit);
    }
    /// Calls `visit(offset, size)` for ranges that together are the bytes that it accesses. They may overlap.
    template <class Visit>
    void for_each_range(const Visit& visit) const {
        for (Tile tile : tiles) {
            if (tile.row_step == 0)
                tile.rows = 1;
            if (tile.step == size || tile.step == 0)
                tile.for_each_row([&](unsigned /*thread*/, std::uint64_t offset) {
                    visit(offset, static_cast<std::uint64_t>(tile.step) * (tile.length - 1U) + size);
                });
            else
                tile.for_each_thread([&](unsigned /*thread*/, std::uint64_t offset) { visit(offset, size); });
        }
    }
    /// False for a read, and for a compare-and-swap that has failed.
    bool stores(unsigned thread) const {
        return kind != Kind::read && (!failed || (failed[thread / 32] >> thread % 32 & 1) == 0);
    }

    const Gang* gang = nullptr;
    const Op* op = nullptr;
    BlockId block = 0;
    Site site = 0;
    Kind kind{};
    Order order = Order::weak;
    Scope scope = Scope::system;
    bool returns_value = true;        ///< False for an update whose result is dropped, such as `red`.
    std::uint8_t unused_quarters = 0; ///< A bit for each quarter of a vector load that nothing uses.
    bool is_shared = false;           ///< Otherwise it is in global or constant memory.
    std::uint32_t size = 0;           ///< Bytes a thread: a power of two, to which each address is aligned.
    BlockId owner = 0;           ///< Whose shared memory it is: the block's own, or that of another in its cluster.
    Allocation allocation;       ///< For shared memory, the owner's, from address 0.
    std::span<const Tile> tiles; ///< Their offsets are into the allocation.
    std::uint64_t lowest = 0, end = 0;     ///< The offsets between which all its bytes lie.
    const std::uint32_t* failed = nullptr; ///< For each warp of the block, the lanes whose compare-and-swap failed.
    /// What a store writes, by lane of the gang, unless that is in the op's sources or unknown.
    const std::byte* values = nullptr;
};

} // namespace latecu::ptx
