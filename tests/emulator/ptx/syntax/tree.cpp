// What the parser makes of valid text.
#include "fixture.hpp"

#include <cstring>

namespace {

using Kind = Operand::Kind;

template <class Item>
const Item& named(const std::vector<Item>& items, std::string_view name) {
    const auto found = std::ranges::find(items, name, &Item::name);
    REQUIRE(found != items.end());
    return *found;
}

template <class T>
std::vector<T> initial_values(const Variable& variable) {
    std::vector<T> values(variable.size / sizeof(T));
    std::memcpy(values.data(), variable.initial.data(), variable.initial.size());
    return values;
}

std::uint64_t folded(const std::string& expression) {
    return initial_values<std::uint64_t>(parse(module_of(".global .b64 x = " + expression + ";")).variables[0])[0];
}

} // namespace

TEST_CASE("constant expressions are folded as PTX defines them") {
    CHECK(folded("1 + 2 * 3 << 1 | 0b1") == 15);
    CHECK(folded("10 - 4 - 3") == 3);
    CHECK(folded("-8 >> 1") == static_cast<std::uint64_t>(-4));
    CHECK(folded("(.u64)-8 >> 62") == 3);
    CHECK(folded("(-1 < 0) + 2 * (-1 < 0U)") == 1);
    CHECK(folded("-7 / 2") == static_cast<std::uint64_t>(-3));
    CHECK(folded("(-0x7fffffffffffffff - 1) / -1") == 1ULL << 63);
    CHECK(folded("!5 ? 1 : 010 % 5") == 3);
    CHECK(folded("-(1.5 + 5e-1) * 2.") == 0xC010000000000000);
}

TEST_CASE("an instruction has its form, and operands with their types") {
    const Module module = parse(kernel_of("@!p1 ld.volatile.shared.v2.s8 {r1, _}, [s+-2]; add.s16 h1, h1, -1; "
                                          "mul.f32 v.y, v.y, 0.1; mul.f32 f1, f1, f1;"));
    const Function& kernel = named(module.functions, "k");
    const Instruction& load = kernel.instructions.at(0);
    CHECK(load.form->opcode == Opcode::ld);
    CHECK(load.form->has(Modifier::volatile_));
    CHECK(load.form->spaces[0] == Space::shared);
    CHECK(load.form->vector == 2);
    CHECK(load.is_guard_negated);
    CHECK(kernel.registers.at(load.guard).name == "p1");
    CHECK(load.operands[0].elements[0].is_written);
    CHECK(load.operands[0].elements[0].type == Type::s8);
    CHECK(load.operands[0].elements[1].kind == Kind::none);
    CHECK(module.variables.at(load.operands[1].index).name == "s");
    CHECK(load.operands[1].value == static_cast<std::uint64_t>(-2));
    CHECK(kernel.instructions.at(1).operands[2].value == 0xFFFF);
    CHECK(kernel.instructions.at(2).operands[2].value == 0x3DCCCCCD);
    CHECK(kernel.instructions.at(2).form == kernel.instructions.at(3).form);
}

TEST_CASE("a name means its innermost declaration, and a label may come later") {
    const Module module = parse(kernel_of("L: mov.b32 r1, r5; { .reg .b32 r<2>; mov.b32 r1, r5; bra L; bra M; L: } "
                                          "bra L; M:"));
    const auto& code = named(module.functions, "k").instructions;
    CHECK(code[0].operands[0].index != code[1].operands[0].index);
    CHECK(code[0].operands[1].index == code[1].operands[1].index);
    CHECK(code[2].operands[0].index == 4);
    CHECK(code[3].operands[0].index == 5);
    CHECK(code[4].operands[0].index == 0);
}

TEST_CASE("an operand that computes becomes instructions") {
    const Module module = parse(kernel_of("@p1 ld.u32 r1, s[r2+3];"));
    const auto& code = named(module.functions, "k").instructions;
    REQUIRE(code.size() == 3);
    CHECK(code[0].form->name == "cvta.shared.u64");
    CHECK(code[1].operands[2].value == 4);
    CHECK(code[2].operands[1].index == code[1].operands[0].index);
    CHECK(code[2].operands[1].value == 12);
    CHECK(code[2].guard != no_index);
}

TEST_CASE("initial values are bytes and relocations") {
    const Module module = parse(module_of(".const .s16 rows[][3] = {{1}, {-2, 3}}; .func f() { ret; } .func g(); "
                                          ".global .u64 table[] = {7, generic(rows) + 2, g}; .alias g, f; "
                                          ".global .u8 packed[2] = {0xff00(0x1234), 0xff0000(rows)};"));
    CHECK(initial_values<std::int16_t>(named(module.variables, "rows")) ==
          std::vector<std::int16_t>{1, 0, 0, -2, 3, 0});
    const auto table = named(module.variables, "table").relocations;
    REQUIRE(table.size() == 2);
    CHECK((table[0].offset == 8 && table[0].is_generic && table[0].addend == 2));
    CHECK(module.functions.at(table[1].index).name == "f");
    const Variable& packed = named(module.variables, "packed");
    CHECK(packed.initial[0] == std::byte{0x12});
    CHECK((packed.relocations[0].size == 1 && packed.relocations[0].shift == 16));
}

TEST_CASE("an instruction knows its source line, and where that was inlined") {
    const Module module = parse(kernel_of("ret; .loc 2 10 5\n.loc 1 3 1, function_name $s+4, inlined_at 2 10 5\nret;") +
                                ".file 1 \"lib.h\" .file 2 \"main.cu\"");
    const auto& code = named(module.functions, "k").instructions;
    CHECK(code[0].location == no_index);
    CHECK(code[1].line == 4);
    const Location &inner = module.locations.at(code[1].location), &outer = module.locations.at(inner.inlined_at);
    CHECK((module.files.at(inner.file) == "lib.h" && inner.line == 3));
    CHECK((module.files.at(outer.file) == "main.cu" && outer.line == 10));
}

TEST_CASE("a kernel's needs follow its calls") {
    const Module module = parse(module_of(
        ".shared .b8 unused[64]; .extern .shared .b8 dynamic[]; .extern .func vprintf(); .extern .func absent(); "
        ".func f() { .shared .align 8 .b8 tile[16]; .reg .b32 r; mov.u32 r, tile; mov.u32 r, dynamic; call vprintf; } "
        ".global .u64 table = f; .entry k(.param .u8 a, .param .align 8 .b8 b[12]) .reqntid 8, 4 "
        "{ .reg .b64 d; { .param .b64 x, y; } { .param .b32 z; } ld.global.u64 d, [table]; }"));
    const Function& kernel = named(module.functions, "k");
    CHECK(bytes_in(module, reach_of(module, static_cast<Index>(&kernel - module.functions.data())), Space::shared) ==
          16);
    CHECK(parameter_bytes(module, kernel) == 20);
    CHECK(kernel.argument_bytes == 16);
    CHECK(kernel.tuning.required_threads == Tuning::Size{8, 4, 1});
    CHECK(undefined_names(module).empty());
}

TEST_CASE("modules that follow one another are linked") {
    const std::string caller = module_of(".extern .func f(); .extern .global .u32 x; .global .u32 own; "
                                         ".weak .func w() { trap; } .entry k { call f; call w; st.u32 [x], 1; }");
    const std::string callee = module_of(".visible .global .u32 x = 5; .global .u32 own; .visible .func f() { ret; } "
                                         ".visible .func w() { ret; }");
    const Module alone = parse(caller);
    CHECK(undefined_names(alone) == std::vector<std::string_view>{"f", "x"});
    for (const std::string& text : {caller + callee, callee + caller}) {
        const Module module = parse(text);
        CHECK(undefined_names(module).empty());
        CHECK(module.variables.size() == 3);
        CHECK(named(module.functions, "w").instructions.at(0).form->opcode == Opcode::ret);
    }
    CHECK_ERROR("'x' is defined twice", parse(callee + callee));
}
