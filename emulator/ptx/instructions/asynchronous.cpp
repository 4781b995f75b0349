// Asynchronous copies, which here are complete at once, and the barriers in shared memory that wait for them.
#include "instructions.hpp"

#include <cstring>

namespace latecu::ptx {
namespace {

struct Copy {
    Reference to, from;
};

// The sources are the two addresses and how many bytes to read. The rest of what it writes is zeros.
void copy(Gang& gang, const Op& op) {
    const auto& [to, from] = *op.state<const Copy*>();
    const auto address = [&](unsigned source, const Reference& reference, unsigned lane) {
        const u64 sum = gang.get(op.source(source), lane) + reference.offset;
        return reference.is_wide ? sum : static_cast<u32>(sum);
    };
    std::byte values[gang_size * 16];
    for (const unsigned lane : gang.active) {
        const auto size = static_cast<u32>(gang.get(op.source(2), lane));
        if (size > to.size)
            gang.fail(op, lane, Finding::Kind::illegal_instruction,
                      "'cp.async' cannot read " + std::to_string(size) + " bytes to write " + std::to_string(to.size));
        std::byte* const bytes = values + lane * to.size;
        std::fill_n(bytes, to.size, std::byte{});
        for (Reference piece = from; piece.offset - from.offset < size; piece.offset += piece.size) {
            const auto done = static_cast<u32>(piece.offset - from.offset);
            piece.size = static_cast<u8>(std::bit_floor(size - done));
            std::memcpy(bytes + done, gang.memory->access(gang, op, piece, address(1, piece, lane), lane), piece.size);
        }
    }
    gang.memory->store(gang, op, to, gang.memory->addresses(gang, op.source(), to), values);
}

/// The 64 bits of an mbarrier, and of the token that an arrival gives.
struct State {
    static constexpr u32 most = (1 << 20) - 1;

    u64 pending : 20, expected : 20;
    u64 phase : 24; ///< Only its parity is promised to matter.
};

struct Operation {
    Reference reference;
    Modifier what;
    bool by_parity;
};

u64 operate(const Gang& gang, const Op& op, unsigned lane, std::byte* bytes, u64 operand) {
    const auto& [reference, what, by_parity] = op.state<Operation>();
    State state;
    std::memcpy(&state, bytes, sizeof state);
    if (what == Modifier::test_wait)
        return to_lane(((state.phase ^ (by_parity ? operand : std::bit_cast<State>(operand).phase)) & 1) != 0);

    const auto token = std::bit_cast<u64>(state);
    const auto count = static_cast<u32>(operand);
    if (count > (what == Modifier::init ? State::most : state.pending))
        gang.fail(op, lane, Finding::Kind::illegal_instruction,
                  "an mbarrier is given a count of " + std::to_string(count) + ", which is more than it can take");
    if (what == Modifier::init) {
        state = {count & State::most, count & State::most, 0};
    } else if (count != 0) {
        if (what == Modifier::arrive_drop)
            state.expected = (state.expected - u64{count}) & State::most;
        state.pending = (state.pending - u64{count}) & State::most;
        if (state.pending == 0) {
            state.pending = state.expected;
            ++state.phase;
        }
    }
    std::memcpy(bytes, &state, sizeof state);
    return token;
}

void use_mbarrier(Gang& gang, const Op& op) {
    const Pointers barriers = gang.memory->access(gang, op, op.state<Operation>().reference);
    for (const unsigned lane : gang.active) {
        const u64 answer = operate(gang, op, lane, barriers[lane], gang.get(op.source(1), lane));
        if (op.results != 0)
            gang.set(op.result(), lane, answer);
    }
}

Value emit_operation(Decoder& d, const Values& to, const Operand& where, Value operand, Modifier what) {
    auto [base, reference] = d.address(where, d.form().spaces[0]);
    const bool reads = what == Modifier::test_wait, sets = what == Modifier::init;
    reference.size = sizeof(State);
    reference.kind = reads ? Access::Kind::read : sets ? Access::Kind::write : Access::Kind::update;
    take_ordering(d, reference, reads ? Order::acquire : sets ? Order::weak : Order::release, Scope::block);
    d.emit(handlers<use_mbarrier>, to, {base, operand}, Operation{reference, what, d.take(Modifier::parity)});
    return base;
}

} // namespace

void decode_cp(Decoder& d) {
    d.take(M::async);
    if (d.take_one({M::commit_group, M::wait_group, M::wait_all}))
        return;
    if (d.take(M::mbarrier) && d.take(M::arrive)) {
        // Otherwise it expects one more arrival, and makes it.
        emit_operation(d, {}, d.operand(0), d.constant(d.take(M::noinc) ? 1 : 0), M::arrive);
        return;
    }

    auto to = d.address(d.operand(0), Space::shared), from = d.address(d.operand(1), Space::global);
    const u64 size = d.operand(2).value;
    if (size != 4 && size != 8 && size != 16)
        d.refuse();
    to.reference.size = static_cast<u8>(size);
    to.reference.kind = Access::Kind::write;
    take_ordering(d, from.reference, Order::weak, Scope::system);

    Value read = d.constant(size);
    if (d.operand_count() > (d.form().has(M::l2_cache_hint) ? 4U : 3U)) {
        read = d.source(d.operand(3));
        if (d.operand(3).type == Type::pred) {
            const Value ignores_source = std::exchange(read, d.temporary(false));
            d.compute({read}, {ignores_source}, [size](bool ignores) { return ignores ? 0 : static_cast<u32>(size); });
        }
    }
    d.emit(handlers<copy>, {}, {to.base, from.base, read},
           static_cast<const Copy*>(d.keep(Copy{to.reference, from.reference})));
}

void decode_mbarrier(Decoder& d) {
    if (d.take(M::inval))
        return;
    if (d.take(M::pending_count))
        return d.compute([](u64 token) { return static_cast<u32>(std::bit_cast<State>(token).pending); });
    if (d.take(M::init)) {
        emit_operation(d, {}, d.operand(0), d.source(d.operand(1)), M::init);
    } else if (const auto what = d.take_one({M::arrive, M::arrive_drop})) {
        d.take(M::no_complete);
        emit_operation(d, d.results(), d.operand(1), d.operand_count() > 2 ? d.source(d.operand(2)) : d.constant(1),
                       *what);
    } else if (d.take_one({M::test_wait, M::try_wait})) {
        const Values to = d.results();
        note_poll(d, emit_operation(d, to, d.operand(1), d.source(d.operand(2)), M::test_wait), to);
    } else {
        d.refuse();
    }
}

} // namespace latecu::ptx
