// What the checks say of a launch as a whole: every place once, with a count and a call stack.
#include "watched.hpp"

namespace {

using namespace test;
using Kind = ptx::Finding::Kind;
using std::string;

string text_of(const std::vector<ptx::StackFrame>& stack) {
    string text;
    for (const ptx::StackFrame& frame : stack)
        text += frame.function + (frame.is_inlined ? " inlined " : " ") + frame.file + ':' +
                std::to_string(frame.line) + "; ";
    return text;
}

struct Checked : Device {
    explicit Checked(const string& text) : Device(text) {
        launch.checks = {.races = true, .unwritten = true};
        keeps_going = true;
    }
};

} // namespace

TEST_CASE("a launch goes on past its findings, and gives each line once") {
    Checked device(kernel(R"(
        .loc 1 10 1
        st.shared.u32 [first], %t;
        .loc 1 20 1
        ld.shared.u32 %r1, [never]; ld.shared.u32 %r2, [never+4]; st.u32 [%mine], %r1; st.u32 [%mine], %r2;
        .loc 1 30 1
        st.u32 [%mine], 7;)",
                          ".file 1 \"a.cu\"\n.shared .u32 first; .shared .u32 never[2];"));
    CHECK_WORDS(device.run({3}, {8}), Words(24, 7));
    REQUIRE(device.findings.size() == 2);
    const ptx::Finding &race = device.findings[0], &read = device.findings[1];
    CHECK((race.kind == Kind::race && race.count == 3 * 7 && !race.lacks_line_information()));
    CHECK((read.kind == Kind::unwritten && read.count == 2 * 24));
    CHECK(text_of(read.stack) == "k a.cu:20; ");
    const ptx::OtherSide other = race.other.value_or(ptx::OtherSide{});
    CHECK((other.role == "the other write" && other.thread == ptx::Dimensions{0, 0, 0}));
    CHECK(text_of(other.stack) == "k a.cu:10; ");
}

TEST_CASE("findings outlast a fault") {
    Checked device(kernel("st.u32 [%in], %t; trap;"));
    CHECK(device.fail({1}, {2}).kind == Kind::trap);
    REQUIRE(device.findings.size() == 1);
    CHECK(device.findings[0].lacks_line_information());
}

TEST_CASE("a read that comes too soon is a race, and not also unwritten") {
    const string found = findings_in("mov.u32 %r1, cells; mad.lo.u32 %r1, %t, 4, %r1; xor.b32 %r2, %r1, 4;"
                                     "ld.shared.u32 %r3, [%r2]; st.u32 [%mine], %r3; st.shared.u32 [%r1], 1;",
                                     2, ".shared .align 8 .u32 cells[2];");
    CHECK_CONTAINS(found, "races with");
    CHECK(std::ranges::count(found, '\n') == 1);
}

TEST_CASE("a stack has real calls, and what the compiler and the decoder have inlined") {
    Checked device(kernel(".loc 1 40 1\n call real;", R"(
        .file 1 "a.cu"
        .shared .u32 cell;
        .func small() {
            .reg .u32 %t;
            .loc 1 20 1
            .loc 1 10 1, function_name $L__name+2, inlined_at 1 20 1
            mov.u32 %t, %tid.x; st.shared.u32 [cell], %t; ret;
        }
        .func real() {
            .local .u32 keeps_it_real;
            .loc 1 30 1
            call small; ret;
        }
        .section .debug_str { $L__other: .b8 120, 0 $L__name: .b8 120, 120, 112, 117, 116, 0 })"));
    device.run({1}, {2});
    REQUIRE(device.findings.size() == 1);
    CHECK(text_of(device.findings[0].stack) == "put inlined a.cu:10; small a.cu:20; real a.cu:30; k a.cu:40; ");
}
