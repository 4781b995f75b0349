// Finds which element of a matrix each lane's register holds.
#include "fragments.hpp"

namespace latecu::ptx {

MatrixShape take_matrix_shape(Decoder& d) {
    constexpr std::pair<Modifier, MatrixShape> shapes[] = {
        {M::m8n8k4, {8, 8, 4}},       {M::m8n8k16, {8, 8, 16}},     {M::m8n8k32, {8, 8, 32}},
        {M::m8n8k128, {8, 8, 128}},   {M::m16n8k4, {16, 8, 4}},     {M::m16n8k8, {16, 8, 8}},
        {M::m16n8k16, {16, 8, 16}},   {M::m16n8k32, {16, 8, 32}},   {M::m16n8k64, {16, 8, 64}},
        {M::m16n8k128, {16, 8, 128}}, {M::m16n8k256, {16, 8, 256}}, {M::m16n16k8, {16, 16, 8}},
        {M::m16n16k16, {16, 16, 16}}, {M::m8n32k16, {8, 32, 16}},   {M::m32n8k16, {32, 8, 16}}};
    d.ignore({M::sync, M::aligned});
    for (const auto& [name, shape] : shapes)
        if (d.take(name))
            return shape;
    d.refuse();
}

// A wide product is laid out as the tall product of the transposes.
Fragment::Fragment(Role role, const MatrixShape& shape, Type element_type)
    : type(element_type), bits(bits_of(element_type)), rows(role == Role::b ? shape.k : shape.m),
      columns(role == Role::a ? shape.k : shape.n), run(role == Role::sum ? 2 : elements_in_register()) {
    const bool is_wide = shape.n > shape.m;
    lines_are_rows = role == Role::a || (role == Role::sum && !is_wide);
    pairs_tiles = role == Role::b ? is_wide : (lines_are_rows ? rows : columns) > 8;
}

Fragment::Position Fragment::position(unsigned lane, unsigned element) const {
    const unsigned tile = element % elements() / run, stack = pairs_tiles ? 2 : 1;
    const unsigned tiles_along = (lines_are_rows ? columns : rows) / (4 * run);
    const unsigned line = (tile / stack / tiles_along * stack + tile % stack) * 8 + lane / 4;
    const unsigned along = (tile / stack % tiles_along * 4 + lane % 4) * run + element % run;
    return lines_are_rows ? Position{line, along} : Position{along, line};
}

void report_whole_warps(const Gang& gang) {
    for (Observer* observer : gang.grid->observers)
        for (const unsigned warp : Bits{gang.active_warps})
            observer->warp_synchronized(gang.threads(warp, gang.active.warp(warp)), true);
}

} // namespace latecu::ptx
