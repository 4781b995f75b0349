// `mbarrier`: a barrier in shared memory that counts arrivals of threads, and bytes of asynchronous copies.
#include "instructions.hpp"

#include <cstring>

namespace latecu::ptx {
namespace {

/// The 64 bits of an mbarrier, and of the token that an arrival gives.
struct Mbarrier {
    static constexpr u32 most = (1 << 20) - 1, transaction_mask = 2 * most + 1;

    u64 pending : 20, expected : 20;
    /// The bytes that are expected less those that have come, modulo 2^21. A copy may complete before it is expected.
    u64 transactions : 21;
    u64 phase : 3; ///< Only its parity is promised to matter.
};

struct MbarrierOperation {
    AccessSpec spec;
    Modifier what;
    bool by_parity;
};

u64 operate(const Gang& gang, const Op& op, unsigned lane, std::byte* bytes, u64 operand) {
    const auto& [spec, what, by_parity] = op.state<MbarrierOperation>();
    Mbarrier state;
    std::memcpy(&state, bytes, sizeof state);
    if (what == M::test_wait)
        return to_lane(((state.phase ^ (by_parity ? operand : std::bit_cast<Mbarrier>(operand).phase)) & 1) != 0);

    const auto token = std::bit_cast<u64>(state);
    const u64 count = static_cast<u32>(operand);
    const bool arrives = what == M::arrive || what == M::arrive_drop;
    if (count > (arrives ? state.pending : Mbarrier::most))
        gang.fail(op, lane, Finding::Kind::illegal_instruction,
                  "an mbarrier is given a count of " + std::to_string(count) + ", which is more than it can take");
    if (what == M::init) {
        state = {count & Mbarrier::most, count & Mbarrier::most, 0, 0};
    } else if (count != 0) {
        if (what == M::arrive_drop)
            state.expected = (state.expected - count) & Mbarrier::most;
        if (arrives)
            state.pending = (state.pending - count) & Mbarrier::most;
        else
            state.transactions =
                (state.transactions + (what == M::expect_tx ? count : 0 - count)) & Mbarrier::transaction_mask;
        if (state.pending == 0 && state.transactions == 0) {
            state.pending = state.expected;
            ++state.phase;
        }
    }
    std::memcpy(bytes, &state, sizeof state);
    return token;
}

// It is a plain store, so that several threads may make it alike.
void initialize_mbarrier(Gang& gang, const Op& op) {
    const AccessSpec& spec = op.state<MbarrierOperation>().spec;
    std::byte values[gang_size * sizeof(Mbarrier)]{};
    for (const unsigned lane : gang.active)
        operate(gang, op, lane, values + lane * sizeof(Mbarrier), gang.get(op.source(1), lane));
    gang.memory->store(gang, op, spec, gang.memory->addresses(gang, op.source(), spec), values);
}

void use_mbarrier(Gang& gang, const Op& op) {
    const Pointers barriers = gang.memory->access(gang, op, op.state<MbarrierOperation>().spec);
    for (const unsigned lane : gang.active) {
        const u64 answer = operate(gang, op, lane, barriers[lane], gang.get(op.source(1), lane));
        if (gang.is_observed && op.state<MbarrierOperation>().what == M::test_wait && answer != 0)
            for (Observer* observer : gang.grid->observers)
                observer->mbarrier_passed(gang.block->id, barriers[lane]);
        if (op.results != 0)
            gang.set(op.result(), lane, answer);
    }
}

} // namespace

Value emit_mbarrier_operation(Decoder& d, const Values& to, const Operand& where, Value operand, Modifier what) {
    auto [base, spec] = d.address(where, d.form().spaces[0]);
    const bool reads = what == Modifier::test_wait, sets = what == Modifier::init;
    spec.size = sizeof(Mbarrier);
    spec.kind = reads ? Access::Kind::read : sets ? Access::Kind::write : Access::Kind::update;
    take_ordering(d, spec, reads ? Order::acquire : sets ? Order::weak : Order::release, Scope::block);
    d.emit(sets ? handlers<initialize_mbarrier> : handlers<use_mbarrier>, to, {base, operand},
           MbarrierOperation{spec, what, d.take(Modifier::parity)});
    return base;
}

void decode_mbarrier(Decoder& d) {
    if (d.take(M::inval))
        return;
    if (d.take(M::pending_count))
        return d.compute([](u64 token) { return static_cast<u32>(std::bit_cast<Mbarrier>(token).pending); });
    if (d.take(M::init)) {
        emit_mbarrier_operation(d, {}, d.operand(0), d.source(d.operand(1)), M::init);
    } else if (const auto what = d.take_one({M::arrive, M::arrive_drop})) {
        d.take(M::no_complete);
        Value count = d.operand_count() > 2 ? d.source(d.operand(2)) : d.constant(1);
        if (d.take(M::expect_tx)) // The operand is then a number of bytes, and one thread arrives.
            emit_mbarrier_operation(d, {}, d.operand(1), std::exchange(count, d.constant(1)), M::expect_tx);
        emit_mbarrier_operation(d, d.results(), d.operand(1), count, *what);
    } else if (const auto transaction = d.take_one({M::expect_tx, M::complete_tx})) {
        emit_mbarrier_operation(d, {}, d.operand(0), d.source(d.operand(1)), *transaction);
    } else if (d.take_one({M::test_wait, M::try_wait})) {
        const Values to = d.results();
        note_poll(d, emit_mbarrier_operation(d, to, d.operand(1), d.source(d.operand(2)), M::test_wait), to);
    } else {
        d.refuse();
    }
}

} // namespace latecu::ptx
