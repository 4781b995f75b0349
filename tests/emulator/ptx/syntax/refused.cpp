// Text that is refused, and what is said of it.
#include "fixture.hpp"

namespace {

struct Mistake {
    const char *text, *message;
};

constexpr Mistake in_bodies[] = {
    {"frobnicate.u32 r1;", "'frobnicate' is not an instruction"},
    {"add.quickly.u32 r1, r2, r3;", "'.quickly' is not a modifier or a type of 'add'"},
    {"add.sat.u32 r1, r2, r3;", "'add.sat.u32' is not a form of 'add'"},
    {"mad.f32 f1, f1, f1, f1;", "needs a rounding modifier"},
    {"cvt.f32.s32 f1, r1;", "is not a form of 'cvt'"},
    {"add.u32 r1, r2;", "'add.u32' takes 3 operands, not 2"},
    {"setp.eq.and.u32 p1, r1, r2;", "takes 4 operands, not 3"},
    {"add.u32 r1, r2, r9;", "'r9' is not declared"},
    {"add.u32 r1, r2, d1;", "operand 3 of 'add.u32' has to be a .u32, but 'd1' is a .b64"},
    {"add.f32 f1, u1, f1;", "has to be a .f32, but 'u1' is a .u32"},
    {"add.f32 f1, f1, 1;", "not an integer constant"},
    {"add.u32 r1, r1, 1.0;", "not a floating-point constant"},
    {"add.u32 1, r1, r1;", "has to be a register"},
    {"add.u32 _, r1, r1;", "cannot be the sink"},
    {"add.u32 r1, -r1, r1;", "cannot be negated"},
    {"add.u32 r1, [d1], r1;", "cannot be an address"},
    {"add.u32 r1|p1, r1, r1;", "cannot be a pair"},
    {"add.u32 r1, r1.b0, r1;", "cannot have this selector"},
    {"add.u32 r1, %tid.x, 1;", "has to be read with mov"},
    {"add.u64 d1, g, 1;", "has to be taken with mov"},
    {"add.u32 r1, r1, 1 / 0;", "divided by zero"},
    {"add.u32 r1, r1, 99999999999999999999;", "too large"},
    {"add.u32 r1, r1, r1 r1;", "syntax error near 'r1'"},
    {"mov.u32 r1, %clock64;", "special register of type .u64"},
    {"mov.b64 d1, {r1, r2, r3};", "has to be a single value"},
    {"lop3.b32 r1, r1, r1, r1, r1;", "has to be a constant"},
    {"ld.global.u32 r1, d1;", "has to be an address in brackets"},
    {"ld.global.u32 r1, [r1];", "needs an address of 64 bits"},
    {"ld.global.u32 r1, [s];", "names 's', which is in .shared"},
    {"ld.global.v4.u32 {r1, r2}, [d1];", "has to be a list of 4"},
    {"st.param.u64 [a], d1;", "cannot be written"},
    {"tex.2d.v4.f32.f32 v, [t, {f1}];", "needs 2 coordinates"},
    {"ldmatrix.sync.aligned.m8n8.x4.b16 {r1, r2}, [d1];", "has to be a list of 4"},
    {"@r1 ret;", "the guard 'r1' is not a predicate"},
    {"{ L: } bra L;", "the label 'L' is not declared"},
    {"L: L: ret;", "'L' is defined twice"},
    {"bra r1;", "'r1' is not a label"},
    {".reg .b32 r1;", "'r1' is defined twice"},
    {".local .align 3 .b8 z[4];", "not a power of two"},
    {".shared .b32 z = 1;", "cannot have an initial value"},
    {"call by_reg, (r1);", "the call has 0 results, and the function 1"},
    {"{ .param .b64 x; call (r1), by_param, (x); }", "passes 8 bytes for 'x', which has 4"},
    {"call k, (d1);", "'k' cannot be called"},
    {"call (r1), d1, (r1);", "a register and a prototype"},
};

constexpr Mistake in_modules[] = {
    {".global .u32 x[2] = {1, 2, 3};", "'x' has too many initial values"},
    {".global .f32 x = 1;", "does not suit its type"},
    {".global .u64 x = y;", "'y' is not declared"},
    {".global .u32 x; .global .u32 x;", "'x' is defined twice"},
    {".func f(.param .b32 a); .func f(.param .b64 a) { ret; }", "other parameters"},
    {"#define A 1", "needs a C preprocessor"},
    {"\x1b[2J", "'\\x1b'"},
};

void check_refused(const std::string& text, const char* message) {
    CAPTURE(text);
    const std::string error = test::error_of([&] { parse(text); });
    CHECK_CONTAINS(error, "ptx, line 2; error: ");
    CHECK_CONTAINS(error, message);
}

std::string repeat(const std::string& text, int count) {
    std::string all;
    while (count-- > 0)
        all += text;
    return all;
}

} // namespace

TEST_CASE("a mistake is refused with its line") {
    for (const Mistake& mistake : in_bodies)
        check_refused(kernel_of(mistake.text), mistake.message);
    for (const Mistake& mistake : in_modules)
        check_refused(module_of(mistake.text), mistake.message);
}

TEST_CASE("ptxas agrees that they are mistakes" * ptxas) {
    for (const Mistake& mistake : in_bodies)
        CHECK_MESSAGE(assemble(kernel_of(mistake.text)).exit_code != 0, std::string(mistake.text));
    for (const Mistake& mistake : in_modules)
        CHECK_MESSAGE(assemble(module_of(mistake.text)).exit_code != 0, std::string(mistake.text));
}

TEST_CASE("a module needs a version that is not too new, and a target") {
    CHECK_ERROR("a module starts with .version", parse(""));
    CHECK_ERROR("there is no .target", parse(".version 8.0"));
    CHECK_ERROR("the text ends too soon", parse(module_of(".entry k {")));
    try {
        parse(module_of(""), {.newest_version = 74});
        FAIL("accepted");
    } catch (const ParseError& error) {
        CHECK(error.cause == ParseError::Cause::version_too_new);
        CHECK_CONTAINS(error.what(), ".version 8.0 is newer than 7.4");
    }
}

TEST_CASE("a short text cannot ask for much memory or stack") {
    const Module module = parse(module_of(".global .b8 big[1000000000000] = {1}; .entry k { .reg .b32 %r<1000000000>; "
                                          "mov.b32 %r999999999, 0; }"));
    CHECK(module.variables.at(0).initial.size() == 1);
    CHECK(module.functions.at(0).registers.size() == 1);

    check_refused(module_of(".global .b64 x[1000000000][1000000000];"), "larger than the limit");
    check_refused(module_of(".global .b8 x[2][1000000000] = {{1}, {1}};"), "more than the limit");
    check_refused(module_of(".global .b8 x<1000000000>;"), "more than the limit");
    check_refused(kernel_of("T: .branchtargets L<1000000000>;"), "more than the limit");
    check_refused(kernel_of(repeat("{", 1000)), "nesting is deeper");
    for (const char* opening : {"(", "-", "1 ? 1 : "})
        check_refused(module_of(".global .b8 x = " + repeat(opening, 1000)), "nesting is deeper");
    check_refused(module_of(".global .b8 x" + repeat("[1]", 1000) + " = " + repeat("{", 1000)), "nesting is deeper");
}
