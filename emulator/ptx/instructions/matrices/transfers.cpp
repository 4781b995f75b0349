// Moves matrices between memory and the registers of a warp, in pieces that every lane moves at once.
#include "fragments.hpp"

#include <cstring>

namespace latecu::ptx {
namespace {

/// Where in memory one lane's piece of a register is.
struct Piece {
    u8 owner = 0;   ///< The lane whose address it counts from.
    u8 line = 0;    ///< How many strides from that.
    u16 offset = 0; ///< And how many bytes.
};

struct Transfer {
    AccessSpec spec; ///< Its size is a piece's.
    unsigned element_bits = 0;
    unsigned registers = 0, pieces_in_register = 1;
    std::vector<Piece> pieces; ///< By register, then from the low bits, then by lane.
    bool has_rows = false;     ///< Whether each address is that of 16 bytes.
};

// The first two sources are the address, and the stride in elements. All are read before any result is written.
void find_pieces(Gang& gang, const Op& op, unsigned which, u64* addresses) {
    const Transfer& transfer = *op.state<const Transfer*>();
    const u64* starts = gang.memory->addresses(gang, op.source(), transfer.spec);
    const u64 mask = transfer.spec.is_wide ? UINT64_MAX : UINT32_MAX;
    for (const unsigned warp : Bits{gang.active_warps}) {
        const unsigned first = warp * warp_size;
        const u64 stride = static_cast<u32>(gang.get(op.source(1), first)) * u64{transfer.element_bits} / 8;
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            const Piece piece = transfer.pieces[which * warp_size + lane];
            const u64 start = starts[first + piece.owner];
            if (transfer.has_rows && start % 16 != 0 && gang.active.has(first + lane))
                gang.fail(op, first + piece.owner, Finding::Kind::misaligned,
                          "a row of a matrix, at " + hexadecimal(start) + ", is not aligned to 16 bytes");
            addresses[first + lane] = (start + piece.line * stride + piece.offset) & mask;
        }
    }
}

template <class Word>
const Op* load(Gang& gang, const Op& op) {
    if (!gang.has_whole_warps())
        return gang.await_whole_warps(op);
    const Transfer& transfer = *op.state<const Transfer*>();
    const AccessSpec& spec = transfer.spec;
    report_whole_warps(gang);
    u64 addresses[gang_size];
    for (unsigned which = 0; which < transfer.registers * transfer.pieces_in_register; ++which) {
        find_pieces(gang, op, which, addresses);
        const Pointers from = gang.memory->locate(gang, op, spec, addresses);
        if (gang.is_observed)
            gang.memory->report(gang, op, spec, addresses, gang.active);
        Word* const words = gang.scratch<Word>(which / transfer.pieces_in_register);
        const unsigned start = which % transfer.pieces_in_register * spec.size;
        for (const unsigned lane : gang.active)
            std::copy_n(from[lane], spec.size, reinterpret_cast<std::byte*>(words + lane) + start);
    }
    for (unsigned i = transfer.registers; i < op.results; ++i)
        for (const unsigned lane : gang.active)
            gang.scratch<Word>(i)[lane] = gang.scratch<Word>(i % transfer.registers)[lane];
    gang.commit_all(op);
    report_whole_warps(gang);
    return &op + 1;
}

const Op* store(Gang& gang, const Op& op) {
    if (!gang.has_whole_warps())
        return gang.await_whole_warps(op);
    const Transfer& transfer = *op.state<const Transfer*>();
    const unsigned size = transfer.spec.size;
    report_whole_warps(gang);
    u64 addresses[gang_size];
    std::byte values[gang_size * sizeof(u64)];
    for (unsigned which = 0; which < transfer.registers * transfer.pieces_in_register; ++which) {
        find_pieces(gang, op, which, addresses);
        const Slot source = op.source(2 + which / transfer.pieces_in_register);
        for (const unsigned lane : gang.active) {
            const u64 bits = gang.get(source, lane) >> which % transfer.pieces_in_register * size * 8;
            std::memcpy(values + lane * size, &bits, size);
        }
        gang.memory->store(gang, op, transfer.spec, addresses, values);
    }
    report_whole_warps(gang);
    return &op + 1;
}

// The operands are the registers and the address, in the order that suits the direction.
void emit_transfer(Decoder& d, Transfer transfer, bool loads, Value stride) {
    const auto [base, spec] = d.address(d.operand(loads ? 1 : 0), d.form().spaces[0]);
    const bool is_wide = transfer.element_bits == 64;
    transfer.spec = spec;
    transfer.spec.size = static_cast<u8>((is_wide ? 8 : 4) / transfer.pieces_in_register);
    transfer.spec.kind = loads ? Access::Kind::read : Access::Kind::write;
    if (d.operand(loads ? 0 : 1).elements.size() < transfer.registers)
        d.refuse();
    const Transfer* kept = d.keep(std::move(transfer));
    if (loads)
        return d.emit(is_wide ? handlers<load<u64>> : handlers<load<u32>>, d.results(d.operand(0)), {base, stride},
                      kept);
    Values from = d.sources(d.operand(1));
    from.insert(from.begin(), {base, stride});
    d.emit(handlers<store>, {}, from, kept);
}

const Op* transpose(Gang& gang, const Op& op) {
    if (!gang.has_whole_warps())
        return gang.await_whole_warps(op);
    const auto from = gang.read<u32>(op.source(), 0);
    for (const unsigned lane : gang.active) {
        const unsigned row = lane % warp_size / 4;
        const u32* column = from.warp(lane / warp_size) + lane % 4 * 8 + row / 2;
        const auto half = [&](u32 word) { return word >> row % 2 * 16 & 0xFFFF; };
        gang.scratch<u32>()[lane] = half(column[0]) | half(column[4]) << 16;
    }
    gang.commit(op.result());
    return &op + 1;
}

} // namespace

void decode_wmma(Decoder& d) {
    const bool loads = d.take(M::load);
    if (!loads && !d.take(M::store))
        return decode_mma(d);
    const auto role = d.take(M::a) ? Fragment::Role::a : d.take(M::b) ? Fragment::Role::b : Fragment::Role::sum;
    const Fragment fragment(role, take_matrix_shape(d), d.type());
    const bool is_by_rows = d.take(M::row);
    d.ignore({M::c, M::d, M::col});

    // A register is one piece if its elements are neighbours in memory.
    const unsigned together = is_by_rows == fragment.lines_are_rows ? fragment.elements_in_register() : 1;
    if (!fragment.is_valid() || together * fragment.bits < 8)
        d.refuse();
    Transfer transfer{.element_bits = fragment.bits,
                      .registers = fragment.registers(),
                      .pieces_in_register = fragment.elements_in_register() / together};
    for (unsigned element = 0; element < fragment.elements(); element += together)
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            const auto [row, column] = fragment.position(lane, element);
            transfer.pieces.push_back({0, static_cast<u8>(is_by_rows ? row : column),
                                       static_cast<u16>((is_by_rows ? column : row) * fragment.bits / 8)});
        }
    const Value stride =
        d.operand_count() > 2 ? d.source(d.operand(2)) : d.constant(is_by_rows ? fragment.columns : fragment.rows);
    emit_transfer(d, std::move(transfer), loads, stride);
}

// Each register is a matrix of 8 x 8 halves, and eight lanes in turn give the addresses of its rows.
void decode_ldmatrix(Decoder& d) {
    d.ignore({M::sync, M::aligned, M::m8n8, M::x1});
    const bool transposes = d.take(M::trans);
    Transfer transfer{.element_bits = 16,
                      .registers = d.take(M::x4)   ? 4U
                                   : d.take(M::x2) ? 2U
                                                   : 1U,
                      .pieces_in_register = transposes ? 2U : 1U,
                      .has_rows = true};
    for (unsigned matrix = 0; matrix < transfer.registers; ++matrix)
        for (unsigned piece = 0; piece < transfer.pieces_in_register; ++piece)
            for (unsigned lane = 0; lane < warp_size; ++lane) {
                const unsigned line = lane / 4, along = lane % 4 * 2 + piece;
                transfer.pieces.push_back({static_cast<u8>(matrix * 8 + (transposes ? along : line)), 0,
                                           static_cast<u16>(2 * (transposes ? line : along))});
            }
    emit_transfer(d, std::move(transfer), d.opcode() == Opcode::ldmatrix, d.constant(0));
}

void decode_movmatrix(Decoder& d) {
    d.ignore({M::sync, M::aligned, M::m8n8, M::trans});
    d.emit(handlers<transpose>, d.results(), d.sources());
}

} // namespace latecu::ptx
