// The check for uses of memory that was never written.
#include "watched.hpp"

namespace {

using namespace test;
using std::string;

// Two blocks of 32 threads. %r14 is the thread's word of `cells`, and %p14 is true in thread 0.
string finding(const string& body) {
    Watched device(kernel("mov.u32 %r14, cells; mad.lo.u32 %r14, %t, 4, %r14; setp.eq.u32 %p14, %t, 0;\n" + body,
                          ".shared .align 16 .u32 cells[64]; .func (.param .u32 y) pick(.param .u32 a, .param .u32 b) {"
                          ".reg .u32 %v; ld.param.u32 %v, [b]; st.param.u32 [y], %v; ret; }"));
    device.launch.checks.unwritten = true;
    try {
        device.run({2}, {32}, Words(8));
        return "";
    } catch (const ptx::Fault& fault) {
        CHECK_MESSAGE(fault.finding.kind == ptx::Finding::Kind::unwritten, fault.finding.text());
        return fault.what();
    }
}

const string load = "ld.shared.u32 %r1, [%r14];", use = "st.u32 [%in], %r2;";

/// Whether %r2 is uninitialised after some instructions, when %r1 was.
bool spoils(const string& body) {
    return !finding(load + body + use).empty();
}

} // namespace

TEST_CASE("a finding names the read, the use and the memory") {
    CHECK(
        finding("setp.ne.u32 %p0, %t, 5; @%p0 st.shared.u32 [%r14], 1;" + load + "\nadd.u32 %r2, %r1, 1;" + use) ==
        "kernel 'k' at line 16 of the PTX, block (0, 0, 0), thread (5, 0, 0): a 4-byte read, whose value is stored to "
        "global memory at line 17 of the PTX, finds memory that was never written, at offset 20 of the shared variable "
        "'cells' (256 bytes)");
    CHECK_CONTAINS(finding("setp.ne.u32 %p0, %i, 63; @%p0 st.u32 [%mine], 1; ld.u32 %r2, [%mine];" + use),
                   "never written, at offset 252 of an allocation (256 bytes)");
    CHECK_CONTAINS(finding(load + "setp.eq.u32 %p0, %r1, 0; @%p0 exit;"), "steers a branch");
    CHECK_CONTAINS(finding(load + "and.b32 %r1, %r1, 4; ld.shared.u32 %r2, [%r1+1024];"), "is used in an address");
    CHECK_CONTAINS(finding("red.add.u32 [%out], 1;"), "is updated atomically");
}

TEST_CASE("each block's shared memory starts unwritten") {
    CHECK_CONTAINS(finding("setp.lt.u32 %p0, %i, 32; @%p0 st.shared.u32 [%r14], 1; ld.shared.u32 %r2, [%r14];" + use),
                   "block (1, 0, 0)");
}

TEST_CASE("a value that is dropped does no harm") {
    CHECK_FALSE(spoils("mov.u32 %r2, 1;"));
    CHECK_FALSE(spoils("mov.u32 %r1, %t; add.u32 %r2, %r1, 1;"));
    CHECK_FALSE(spoils("setp.lt.u32 %p0, %t, 32; selp.u32 %r2, 0, %r1, %p0;"));
    CHECK(spoils("setp.lt.u32 %p0, %t, 31; selp.u32 %r2, 0, %r1, %p0;"));
    CHECK_FALSE(
        spoils("setp.eq.u32 %p0, %r1, 0; setp.gt.u32 %p1, %t, 31; and.pred %p0, %p0, %p1; selp.u32 %r2, 1, 2, %p0;"));
    CHECK(spoils("setp.eq.u32 %p0, %r1, 0; setp.gt.u32 %p1, %t, 31; or.pred %p0, %p0, %p1; selp.u32 %r2, 1, 2, %p0;"));
    CHECK_FALSE(spoils("mad.lo.u32 %r2, %r1, %n, 1;"));
    CHECK_FALSE(spoils("and.b32 %r2, %r1, ~7; or.b32 %r2, %r2, 5;"));
}

TEST_CASE("an uninitialised value is followed through shuffles, memory and calls") {
    const string in_last_lane = "setp.eq.u32 %p0, %t, 31; selp.u32 %r2, %r1, 0, %p0;";
    CHECK(spoils(in_last_lane + "shfl.sync.idx.b32 %r2, %r2, 31, 31, -1; @!%p14 exit;"));
    CHECK_FALSE(spoils(in_last_lane + "shfl.sync.idx.b32 %r2, %r2, 30, 31, -1;"));

    const auto check_through = [](const string& space, const string& address) {
        const string store = ".local .u32 spill; st." + space + address + ", %r1;";
        const string reload = "ld." + space + " %r2," + address + ';';
        CHECK(spoils(store + reload));
        CHECK_FALSE(spoils(store + "st." + space + address + ", 0;" + reload));
    };
    check_through("shared.u32", "[%r14+128]");
    check_through("local.u32", "[spill]");
    CHECK(spoils("red.shared.add.u32 [cells], 1; ld.shared.u32 %r2, [cells];"));
    CHECK(spoils("st.shared.u32 [%r14], 0; cp.async.ca.shared.global [%r14], [%mine], 4; ld.shared.u32 %r2, [%r14];"));
    CHECK_FALSE(spoils("cp.async.ca.shared.global [%r14], [%in], 4; ld.shared.u32 %r2, [%r14];"));

    const auto call = [](const string& a, const string& b) {
        return "{ .param .u32 a, b, y; st.param.u32 [a], " + a + "; st.param.u32 [b], " + b +
               "; call (y), pick, (a, b); ld.param.u32 %r2, [y]; }";
    };
    CHECK(spoils(call("%t", "%r1")));
    CHECK_FALSE(spoils(call("%t", "%r1") + call("%r1", "%t")));
}

TEST_CASE("an atomic operation on unwritten memory is found, unless it only stores") {
    for (const string operation : {"add", "min", "max"})
        CHECK_CONTAINS(finding("atom." + operation + ".u32 %r1, [%out], %t;"), "is updated atomically");
    const auto swap = [](const string& compute) {
        return "ld.relaxed.gpu.u32 %r1, [%mine]; again: " + compute +
               "atom.cas.b32 %r3, [%mine], %r1, %r2; setp.ne.u32 %p0, %r3, %r1; mov.u32 %r1, %r3; @%p0 bra again;";
    };
    CHECK(finding(swap("and.b32 %r2, %r1, 0x00ffffff; or.b32 %r2, %r2, 0x05000000;")) == "");
    CHECK(finding(swap("add.u32 %r2, %r1, 1;")) != "");
}

TEST_CASE("a loop that an uninitialised value keeps going is ended") {
    Watched device(kernel("ld.u32 %r1, [%out]; again: setp.eq.u32 %p0, %r1, 0; @%p0 bra again;"));
    device.launch.checks.unwritten = device.keeps_going = true;
    CHECK(device.fail({2}, {32}).kind == ptx::Finding::Kind::budget);
    REQUIRE(device.findings.size() == 1);
    CHECK_CONTAINS(device.findings[0].problem, "steers a branch");
}

TEST_CASE("padding may be copied, but not computed with") {
    const string field = "@!%p14 exit; st.shared.u32 [cells], 1;", sum = "add.u32 %r2, %r2, 1;" + use;
    for (const string loads :
         {"ld.shared.v2.u32 {%r1, %r2}, [cells];", "ld.shared.u32 %r1, [cells]; ld.shared.u32 %r2, [cells+4];"}) {
        const string copy = field + loads;
        CHECK(finding(copy + use) == "");
        CHECK(finding(copy + sum) != "");
    }
    CHECK(finding(field + "ld.shared.u64 %d0, [cells]; st.u64 [%in], %d0;") == "");
    CHECK(finding(field + "ld.shared.u32 %r2, [cells+4];" + use) != "");
}
