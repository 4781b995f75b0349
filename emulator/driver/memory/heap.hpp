// The memory that a kernel's `malloc` gives out.
#pragma once

#include "emulator/driver/core/personality.hpp"

#include <deque>
#include <map>
#include <mutex>
#include <set>

namespace latecu::emulator {

/// A context's heap. Its addresses are not host pointers. The storage is reused but the addresses never are, so a use
/// after free is always caught. Any thread may use it, without the driver's lock.
class Heap {
public:
    static constexpr std::uint64_t first_address = std::uint64_t{1} << 58;

    explicit Heap(std::size_t size);

    /// 0 if there is no room. `address_alignment` is a power of two.
    std::uint64_t allocate(std::uint64_t size, std::uint64_t address_alignment);
    /// False unless a block starts at the address.
    bool release(std::uint64_t address);
    /// As ptx::Host::find.
    ptx::Allocation find(std::uint64_t address) const;
    /// Whether the address is in a live block, or just outside one.
    bool is_near_live_block(std::uint64_t address) const;

private:
    struct Block {
        std::size_t offset, size;
        bool is_live = true;
    };
    using Blocks = std::map<std::uint64_t, Block>;

    Blocks::const_iterator nearest(std::uint64_t address) const;
    void add_hole(std::size_t offset, std::size_t size);
    std::size_t take_hole(std::map<std::size_t, std::size_t>::iterator hole);

    std::shared_ptr<std::byte> storage_;
    std::shared_ptr<WriteTracker> written_;
    mutable std::mutex mutex_;
    Blocks blocks_; ///< By address, with those that were freed lately.
    std::deque<std::uint64_t> freed_;
    std::map<std::size_t, std::size_t> holes_;                    ///< Sizes, by offset.
    std::set<std::pair<std::size_t, std::size_t>> holes_by_size_; ///< Sizes and offsets.
};

} // namespace latecu::emulator
