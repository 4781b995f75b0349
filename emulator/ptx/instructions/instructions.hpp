// The decoding function of each family of instructions. Branches and calls are in decode/control_flow.cpp.
#pragma once

#include "../decode/decoder.hpp"

namespace latecu::ptx {

extern const InstructionSet instruction_set;

// moves.cpp
void decode_mov(Decoder& d);
void decode_cvta(Decoder& d);
void decode_isspacep(Decoder& d);

// loads_and_stores.cpp
void decode_ld(Decoder& d);
void decode_st(Decoder& d);
/// Takes an instruction's ordering, its scope and its hints to caches.
void take_ordering(Decoder& d, AccessSpec& spec, Order unless_given, Scope scope_unless_given);
/// Emits Gang::poll after a read with which a thread may be waiting for another.
void note_poll(Decoder& d, Value address, Values results);

// atomics.cpp
void decode_atom(Decoder& d); ///< And `red`.
void decode_fence(Decoder& d);

// barriers.cpp
void decode_bar(Decoder& d);

// clusters.cpp
void decode_cluster_barrier(Decoder& d);
void decode_mapa(Decoder& d);
void decode_getctarank(Decoder& d);

// async_copies.cpp
void decode_cp(Decoder& d);
void decode_async_store(Decoder& d); ///< `st.async` and `red.async`.

// mbarriers.cpp
void decode_mbarrier(Decoder& d);
/// Emits `what`, such as `.arrive`, on the mbarrier at `where`. Returns the base of its address.
Value emit_mbarrier_operation(Decoder& d, const Values& to, const Operand& where, Value operand, Modifier what);

// collectives.cpp
void decode_activemask(Decoder& d);
void decode_shfl(Decoder& d);
void decode_vote(Decoder& d);
void decode_match(Decoder& d);
void decode_redux(Decoder& d);
void decode_elect(Decoder& d);

// images.cpp
void decode_tex(Decoder& d);  ///< And `tld4`.
void decode_txq(Decoder& d);  ///< And `suq`.
void decode_suld(Decoder& d); ///< And `sust`.

// system.cpp
void decode_trap(Decoder& d);
void decode_alloca(Decoder& d); ///< And `stacksave` and `stackrestore`.
void decode_hint(Decoder& d);
bool decode_system_call(Decoder& d, std::string_view name, const Values& results, const Values& arguments);

// printf.cpp
void print_formatted(Gang& gang, const Op& op);
/// The text at a generic address, up to its zero or `most` bytes.
std::string read_text(Gang& gang, const Op& op, unsigned lane, u64 address, std::size_t most = SIZE_MAX);

} // namespace latecu::ptx
