// Shadow state for a gang's registers and local memory, as in MemorySanitizer: which values are uninitialised, because
// they were computed from memory that had never been written, and the read that each came from.
//
// Values are tracked whole, not by bits. One that may be partly initialised counts as initialised.
#pragma once

#include "../machine/gang.hpp"

#include <map>

namespace latecu::ptx {

/// The read or the shuffle that an uninitialised value came from.
struct Origin {
    bool is_same_read(const Origin& other) const { return site == other.site && address == other.address; }

    u64 address = 0; ///< In shared memory, an offset. For a shuffle, the lane that took no part.
    Site site = 0;
    u16 thread = 0;
    u8 size = 0;
    bool is_shared : 1 = false;
    bool is_shuffled : 1 = false;
    /// Whether it may be a struct's padding, which compilers copy with the rest. Arithmetic shows that it is not.
    bool may_be_padding : 1 = false;
};

class UninitializedShadow {
public:
    void clear();
    /// Whether no value has been uninitialised since `clear`.
    bool is_clean() const { return registers_.empty() && results_.empty(); }

    const Origin* origin_in(Slot slot, unsigned lane) const;
    /// The origin in the first active lane that has one; null if there is none.
    const Origin* origin_in_any_lane(const Gang& gang, Slot slot) const;

    /// Called before and after each op, unless the shadow is clean.
    void before(const Gang& gang, const Op& op);
    void after(const Op& op, const Mask& lanes);
    /// Between those two: marks a result of the op as uninitialised.
    void add(Slot result, unsigned lane, const Origin& origin) { results_.push_back({result, lane, origin}); }
    /// Between those two: follows a shuffle by some lanes of a warp. `ops` has each one's op, by lane.
    void shuffle(const Gang& gang, unsigned warp, u32 lanes, const Op* const* ops);
    /// Takes all that a lane has made of one read for initialised.
    void trust(unsigned lane, Origin origin);
    /// Between those two: follows a load or store of local memory by the op.
    void move_local(const Op& op, unsigned lane, u64 offset, unsigned size);

private:
    struct Register {
        Mask lanes;
        std::vector<Origin> origins; ///< By lane.
    };
    struct Result {
        Slot slot;
        unsigned lane;
        Origin origin;
    };
    /// A lane and an offset.
    using LocalByte = std::pair<unsigned, u64>;

    Mask lanes_of(Slot slot) const { return slot < registers_.size() ? registers_[slot].lanes : Mask{}; }
    const Origin* result_origin(const Gang& gang, const Op& op, const Form& form, unsigned lane) const;
    void call(const Gang& gang, const Op& op);
    void leave(const Gang& gang);
    void erase_local(unsigned lane, u64 from, u64 to);
    void copy_local(unsigned lane, u64 from, u64 to, u64 size);

    std::vector<Register> registers_; ///< By slot.
    std::vector<Result> results_;     ///< Those of the op that is running.
    std::map<LocalByte, Origin> local_;
};

/// Whether an op runs this handler.
template <auto handler>
bool is(const Op& op) {
    return op.run[0] == handlers<handler>[0];
}

} // namespace latecu::ptx
