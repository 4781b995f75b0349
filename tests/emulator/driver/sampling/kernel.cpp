// The kernel that runs a case's instruction once in each thread.
#include "cases.hpp"

#include <fmt/format.h>

namespace sampling {
namespace {

// The registers %r0 to %r13 hold the words of `Operands`.
constexpr int level = 4, along_x = 5, along_y = 8, offset = 11;
static_assert(sizeof(Operands) == 14 * sizeof(std::uint32_t));

constexpr struct {
    const char* name;
    int axes;
    const char* coordinates;
} geometries[] = {{"1d", 1, "%r1"},
                  {"2d", 2, "%r1, %r2"},
                  {"3d", 3, "%r1, %r2, %r3, %r3"},
                  {"a1d", 1, "%r0, %r1"},
                  {"a2d", 2, "%r0, %r1, %r2, %r2"},
                  {"cube", 3, "%r1, %r2, %r3, %r3"},
                  {"acube", 3, "%r0, %r1, %r2, %r3"}};

std::string vector_operand(int first, int axes) {
    return axes == 1   ? fmt::format(", {{%r{}}}", first)
           : axes == 2 ? fmt::format(", {{%r{}, %r{}}}", first, first + 1)
                       : fmt::format(", {{%r{0}, %r{1}, %r{2}, %r{2}}}", first, first + 1, first + 2);
}

std::string statement(const Instruction& instruction) {
    const auto& geometry = geometries[static_cast<int>(instruction.geometry)];
    const std::string name = spelling(instruction), image = fmt::format("[%image, {{{}}}]", geometry.coordinates);
    if (instruction.operation == Operation::load)
        return fmt::format("{} {{%o0}}, {};", name, image);
    if (instruction.operation == Operation::store)
        return fmt::format("{} {}, {{%r{}}};", name, image, level);
    std::string rest;
    if (instruction.operation == Operation::sample_level)
        rest = fmt::format(", %r{}", level);
    if (instruction.operation == Operation::sample_gradients)
        rest = vector_operand(along_x, geometry.axes) + vector_operand(along_y, geometry.axes);
    if (instruction.has_offset)
        rest += vector_operand(offset, geometry.axes);
    return fmt::format("{} {{%o0, %o1{}}}, {}{};", name, instruction.type == "f16x2" ? "" : ", %o2, %o3", image, rest);
}

} // namespace

std::string spelling(const Instruction& instruction) {
    const char* geometry = geometries[static_cast<int>(instruction.geometry)].name;
    const std::string types = fmt::format("{}.{}.{}", instruction.type == "f16x2" ? "v2" : "v4", instruction.type,
                                          instruction.is_indexed ? "s32" : "f32");
    switch (instruction.operation) {
    case Operation::sample:
        return fmt::format("tex.{}.{}", geometry, types);
    case Operation::sample_level:
        return fmt::format("tex.level.{}.{}", geometry, types);
    case Operation::sample_gradients:
        return fmt::format("tex.grad.{}.{}", geometry, types);
    case Operation::gather:
        return fmt::format("tld4.{}.{}.{}", instruction.modifier, geometry, types);
    default:
        return fmt::format("{}.b.{}.{}.{}", instruction.operation == Operation::load ? "suld" : "sust", geometry,
                           instruction.type, instruction.modifier);
    }
}

std::string kernel_text(const Instruction& instruction) {
    std::string loads;
    for (std::size_t i = 0; i < sizeof(Operands) / 4; ++i)
        loads += fmt::format("ld.global.b32 %r{}, [%in+{}];\n", i, 4 * i);
    return fmt::format(R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry run(.param .u64 image, .param .u64 operands, .param .u64 results) {{
.reg .b32 %r<14>, %o<4>, %thread;
.reg .b64 %image, %in, %out;
ld.param.u64 %image, [image];
ld.param.u64 %in, [operands];
ld.param.u64 %out, [results];
mov.u32 %thread, %tid.x;
mad.wide.u32 %in, %thread, {}, %in;
mad.wide.u32 %out, %thread, 16, %out;
mov.b32 %o0, 0; mov.b32 %o1, 0; mov.b32 %o2, 0; mov.b32 %o3, 0;
{}{}
st.global.v4.b32 [%out], {{%o0, %o1, %o2, %o3}};
ret;
}})",
                       sizeof(Operands), loads, statement(instruction));
}

} // namespace sampling
