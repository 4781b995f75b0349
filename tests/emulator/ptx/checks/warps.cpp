// The checks of barriers, masks and shuffles within a warp.
#include "watched.hpp"

namespace {

using namespace test;
using std::string;

string split(const string& condition, const string& barrier) {
    return condition + "@%p0 bra other;" + barrier + "bra join;\nother:" + barrier + "join: st.u32 [%mine], 1;";
}

} // namespace

TEST_CASE("the lanes of a warp have to reach an aligned barrier together") {
    const string one_lane = "setp.eq.u32 %p0, %t, 0;", one_warp = "setp.lt.u32 %p0, %t, 32;";
    for (const unsigned seed : {0, 1}) {
        for (const string aligned : {"bar.sync 0;", "barrier.sync.aligned 0;", "bar.red.or.pred %p1, 0, %p0;"}) {
            CHECK_CONTAINS(findings_in(split(one_lane, aligned), 64, "", seed),
                           "the lanes 0x1 of its warp are at this barrier while the lanes 0xfffffffe are at the one");
            CHECK(findings_in(split(one_warp, aligned), 64, "", seed) == "");
        }
        CHECK(findings_in(split(one_lane, "barrier.sync 0;"), 64, "", seed) == "");
        CHECK(findings_in(split(one_lane, "call meet;"), 64, ".func meet() { bar.sync 0; ret; }", seed) == "");
        CHECK(findings_in(one_lane + "@%p0 bra end; bar.sync 0; bar.sync 0; end: ret;", 64, "", seed) == "");
    }
}

TEST_CASE("a lane has to be in the mask that it gives") {
    for (const string function : {"bar.warp.sync 0xffff;", "vote.sync.ballot.b32 %r1, %p0, 0xffff;",
                                  "shfl.sync.idx.b32 %r1, %t, 0, 31, 0xffff;"}) {
        CHECK_CONTAINS(findings_in(function, 32), "with the mask 0xffff, which leaves it out");
        CHECK(findings_in("setp.lt.u32 %p0, %t, 16; @%p0 " + function, 32) == "");
    }
}

TEST_CASE("a value from a lane that takes no part may be shuffled, but not used") {
    const string down = "shfl.sync.down.b32 %r1, %t, 4, 31, -1;", use = "st.u32 [%mine], %r1;";
    const string leave_early = "setp.ge.u32 %p0, %t, 20; @%p0 bra end;";
    CHECK(findings_in(down + use, 32) == "");
    CHECK_CONTAINS(findings_in(down + use, 20), "thread (16, 0, 0): a shuffle, whose value is stored to global memory");
    CHECK_CONTAINS(findings_in(leave_early + down + use + "end: ret;", 32), "reads lane 20, which takes no part");
    CHECK(findings_in(leave_early + down + "setp.lt.u32 %p1, %t, 16; @%p1" + ' ' + use + "end: ret;", 32) == "");

    const string halves = "and.b32 %r2, %t, 16; shl.b32 %r2, 0xffff, %r2;";
    CHECK(findings_in(halves + "shfl.sync.bfly.b32 %r1, %t, 8, 31, %r2;" + use, 32) == "");
    CHECK_CONTAINS(findings_in(halves + "shfl.sync.bfly.b32 %r1, %t, 16, 31, %r2;" + use, 32), "takes no part");
}
