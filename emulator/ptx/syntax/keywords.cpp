// The spelling of each keyword.
#include "keywords.hpp"

#include <algorithm>
#include <iterator>

namespace latecu::ptx {
namespace {

#define X(enumerator, spelling) spelling,
constexpr const char* opcodes[] = {
#include "opcodes.inc"
};

constexpr const char* modifiers[] = {
#include "modifiers.inc"
    ""};
#undef X

// Each table is in the order of its enumeration.
// clang-format off
constexpr const char* types[] = {
    "", "pred",
    "b1", "b8", "b16", "b32", "b64", "b128",
    "u2", "u4", "u8", "u16", "u32", "u64", "u16x2",
    "s2", "s4", "s8", "s16", "s32", "s64", "s16x2",
    "f16", "f16x2", "bf16", "bf16x2", "tf32", "f32", "f32x2", "f64", "e4m3", "e5m2", "e4m3x2", "e5m2x2",
    "texref", "samplerref", "surfref"};

constexpr std::uint8_t type_bits[] = {
    0, 1,
    1, 8, 16, 32, 64, 128,
    2, 4, 8, 16, 32, 64, 32,
    2, 4, 8, 16, 32, 64, 32,
    16, 32, 16, 32, 32, 32, 64, 64, 8, 8, 16, 16,
    64, 64, 64};

constexpr const char* spaces[] = {"", "reg", "global", "const", "local", "param", "shared", "shared::cluster"};

constexpr const char* specials[] = {
    "tid", "ntid", "ctaid", "nctaid", "clusterid", "nclusterid", "cluster_ctaid", "cluster_nctaid",
    "laneid", "warpid", "nwarpid", "smid", "nsmid", "gridid", "is_explicit_cluster", "cluster_ctarank",
    "cluster_nctarank",
    "lanemask_eq", "lanemask_le", "lanemask_lt", "lanemask_ge", "lanemask_gt",
    "clock", "clock_hi", "clock64", "globaltimer", "globaltimer_lo", "globaltimer_hi",
    "total_smem_size", "aggr_smem_size", "dynamic_smem_size", "current_graph_exec",
    "reserved_smem_offset_begin", "reserved_smem_offset_end", "reserved_smem_offset_cap",
    "reserved_smem_offset_", "envreg", "pm"};
// clang-format on

static_assert(std::size(types) == static_cast<std::size_t>(Type::surfref) + 1);
static_assert(std::size(type_bits) == std::size(types));
static_assert(std::size(spaces) == static_cast<std::size_t>(Space::shared_cluster) + 1);
static_assert(std::size(specials) == static_cast<std::size_t>(Special::pm) + 1);

template <class Enum, std::size_t N>
std::optional<Enum> find(const char* const (&table)[N], std::string_view word) {
    if (word.empty())
        return std::nullopt;
    const auto found = std::find_if(table, table + N, [&](const char* it) { return *it == word[0] && it == word; });
    return found == table + N ? std::nullopt : std::optional(static_cast<Enum>(found - table));
}

} // namespace

unsigned bits_of(Type type) {
    return type_bits[static_cast<int>(type)];
}

std::string_view spelling(Type type) {
    return types[static_cast<int>(type)];
}

std::string_view spelling(Space space) {
    return spaces[static_cast<int>(space)];
}

std::string_view spelling(Modifier modifier) {
    return modifiers[static_cast<int>(modifier)];
}

std::string_view spelling(Special special) {
    return specials[static_cast<int>(special)];
}

std::optional<Opcode> find_opcode(std::string_view word) {
    return find<Opcode>(opcodes, word);
}

std::optional<Modifier> find_modifier(std::string_view word) {
    return find<Modifier>(modifiers, word);
}

std::optional<Type> find_type(std::string_view word) {
    return find<Type>(types, word);
}

std::optional<Space> find_space(std::string_view word) {
    if (word == "shared::cta")
        return Space::shared;
    if (word == "param::entry" || word == "param::func")
        return Space::param;
    return find<Space>(spaces, word);
}

std::optional<Special> find_special(std::string_view word) {
    return find<Special>(specials, word);
}

} // namespace latecu::ptx
