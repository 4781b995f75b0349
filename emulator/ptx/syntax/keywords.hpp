// PTX's keywords as enumerators: opcodes, modifiers, types, state spaces and special registers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace latecu::ptx {

#define X(enumerator, spelling) enumerator,
/// The first word of an instruction.
enum class Opcode : std::uint8_t {
#include "opcodes.inc"
};

enum class Modifier : std::uint8_t {
#include "modifiers.inc"
    other ///< Any word of a family whose words are not listed: bulk copies, wgmma, tcgen05 and the like.
};
#undef X

// GCC takes `Type::u32` for a shadow of the alias `u32`, if simd/lanes.hpp was included first.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
// clang-format off
enum class Type : std::uint8_t {
    none, pred,
    b1, b8, b16, b32, b64, b128,
    u2, u4, u8, u16, u32, u64, u16x2,
    s2, s4, s8, s16, s32, s64, s16x2,
    f16, f16x2, bf16, bf16x2, tf32, f32, f32x2, f64, e4m3, e5m2, e4m3x2, e5m2x2,
    texref, samplerref, surfref
};
#pragma GCC diagnostic pop

/// `.shared::cta` is `shared`; `.param::entry` and `.param::func` are `param`.
enum class Space : std::uint8_t { generic, reg, global, constant, local, param, shared, shared_cluster };

/// The registers that PTX provides, such as `%tid`.
enum class Special : std::uint8_t {
    // These have components.
    tid, ntid, ctaid, nctaid, clusterid, nclusterid, cluster_ctaid, cluster_nctaid,
    laneid, warpid, nwarpid, smid, nsmid, gridid, is_explicit_cluster, cluster_ctarank, cluster_nctarank,
    lanemask_eq, lanemask_le, lanemask_lt, lanemask_ge, lanemask_gt,
    clock, clock_hi, clock64, globaltimer, globaltimer_lo, globaltimer_hi,
    total_smem_size, aggr_smem_size, dynamic_smem_size, current_graph_exec,
    reserved_smem_offset_begin, reserved_smem_offset_end, reserved_smem_offset_cap,
    // These are numbered.
    reserved_smem_offset, envreg, pm
};
// clang-format on

constexpr bool is_untyped(Type type) {
    return type >= Type::b1 && type <= Type::b128;
}
constexpr bool is_unsigned(Type type) {
    return type >= Type::u2 && type <= Type::u16x2;
}
constexpr bool is_signed(Type type) {
    return type >= Type::s2 && type <= Type::s16x2;
}
constexpr bool is_float(Type type) {
    return type >= Type::f16 && type <= Type::e5m2x2;
}
constexpr bool is_opaque(Type type) {
    return type >= Type::texref;
}

/// A predicate has 1 bit, and an opaque type's handle 64.
unsigned bits_of(Type type);
inline unsigned bytes_of(Type type) {
    return (bits_of(type) + 7) / 8;
}

// Spellings have no leading dot or percent sign.
std::string_view spelling(Type type);
std::string_view spelling(Space space);
std::string_view spelling(Modifier modifier);
std::string_view spelling(Special special);

std::optional<Opcode> find_opcode(std::string_view word);
std::optional<Modifier> find_modifier(std::string_view word);
std::optional<Type> find_type(std::string_view word);
std::optional<Space> find_space(std::string_view word);
std::optional<Special> find_special(std::string_view word);

} // namespace latecu::ptx
