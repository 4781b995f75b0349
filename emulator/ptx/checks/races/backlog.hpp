// Spares the race check its shadow where there can be no race. So long as an allocation has only been read, or has only
// had each byte written once, its accesses are just listed. Most never get further, and nor does shared memory between
// most pairs of barriers.
#pragma once

#include "../state/paged_bits.hpp"
#include "contiguous_accesses.hpp"

namespace latecu::ptx {

/// The accesses to one allocation, or to one block's shared memory, that the shadow does not have yet.
class Backlog {
public:
    /// Forgets them all, since they happen before any that are to come.
    void restart();
    /// Lists a plain access if it cannot race with any so far. `entry` is the record of thread 0.
    bool add(const Access& access, AccessRecord entry, const OrderedTimes& ordered_times);
    /// Moves them into the shadow. It lists no more until it is restarted.
    void flush(AccessShadow& shadow, const std::byte* memory, unsigned variant);

private:
    enum class State : u8 { untouched, read, written, flushed };
    struct Entry {
        Tile tile;
        AccessRecord record;
        OrderedTimes ordered_times;
        u32 size;
    };

    bool writes_only_new_bytes(const Access& access);

    State state_ = State::untouched;
    std::vector<Entry> entries_;
    PagedBits written_;
    bool has_written_ = false;
};

} // namespace latecu::ptx
