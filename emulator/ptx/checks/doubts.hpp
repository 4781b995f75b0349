// Follows values that were read from unwritten memory through a gang's registers and local memory.
//
// A value is in doubt as a whole or not at all. One that may be partly sound counts as sound.
#pragma once

#include "../machine/gang.hpp"

#include <map>

namespace latecu::ptx {

/// The read that a value in doubt came from.
struct Doubt {
    u64 address = 0; ///< In shared memory, an offset.
    Site site = 0;
    u16 thread = 0;
    u8 size = 0;
    bool is_shared : 1 = false;
    /// Whether it may be a struct's padding, which compilers copy with the rest. Arithmetic shows that it is not.
    bool may_be_padding : 1 = false;
};

class Doubts {
public:
    void clear();
    /// Whether there has been none since `clear`.
    bool is_idle() const { return registers_.empty() && results_.empty(); }

    const Doubt* in(Slot slot, unsigned lane) const;
    /// That of the first active lane that has one.
    const Doubt* in_any_lane(const Gang& gang, Slot slot) const;

    /// These two go round each op, unless it is idle.
    void before(Gang& gang, const Op& op);
    void after(const Op& op, const Mask& lanes);
    /// In between: a result of the op is in doubt.
    void add(Slot result, unsigned lane, const Doubt& doubt) { results_.push_back({result, lane, doubt}); }
    /// Likewise: the op has loaded or stored local memory.
    void move_local(const Op& op, unsigned lane, u64 offset, unsigned size);

private:
    struct Register {
        Mask lanes;
        std::vector<Doubt> doubts; ///< By lane.
    };
    struct Result {
        Slot slot;
        unsigned lane;
        Doubt doubt;
    };
    /// A lane and an offset.
    using LocalByte = std::pair<unsigned, u64>;

    Mask lanes_of(Slot slot) const { return slot < registers_.size() ? registers_[slot].lanes : Mask{}; }
    const Doubt* computed(const Gang& gang, const Op& op, const Form& form, unsigned lane) const;
    void shuffle(Gang& gang, const Op& op);
    void call(const Gang& gang, const Op& op);
    void leave(const Gang& gang);
    void erase_local(unsigned lane, u64 from, u64 to);
    void copy_local(unsigned lane, u64 from, u64 to, u64 size);

    std::vector<Register> registers_; ///< By slot.
    std::vector<Result> results_;     ///< Of the op in hand.
    std::map<LocalByte, Doubt> local_;
};

/// Whether an op is the one that `Decoder::emit` makes of a handler.
template <auto handler>
bool is(const Op& op) {
    return op.run[0] == handlers<handler>[0];
}

} // namespace latecu::ptx
