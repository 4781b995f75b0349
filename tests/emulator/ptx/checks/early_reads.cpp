// The check for reads of what an asynchronous copy has yet to deliver.
#include "watched.hpp"

namespace {

using namespace test;
using std::string;

// %r1 is the thread's word of `cells`, and %r2 that of a thread in the other warp. %p0 is true in thread 0.
string found(const string& body) {
    return findings_in("mov.u32 %r1, cells; mad.lo.u32 %r1, %t, 4, %r1; xor.b32 %r2, %r1, 128; setp.eq.u32 %p0, %t, 0;"
                       "@%p0 mbarrier.init.shared.b64 [gate], 64; bar.sync 0;" +
                           body,
                       64, ".shared .align 256 .u32 cells[128]; .shared .u64 gate;");
}

void check_needs(const string& before, const string& wait, const string& after) {
    CHECK(found(before + wait + after) == "");
    const string findings = found(before + after);
    CHECK_CONTAINS(findings, "read comes before any wait for the asynchronous copy at");
    CHECK(std::ranges::count(findings, '\n') == 1);
}

const string copy = "cp.async.ca.shared.global [%r1], [%in], 4;", commit = "cp.async.commit_group;";
const string read_own = "ld.shared.u32 %r3, [%r1];", read_other = "ld.shared.u32 %r3, [%r2];";
const string pass_gate = "again: mbarrier.try_wait.parity.shared.b64 %p1, [gate], 0; @!%p1 bra again;";

} // namespace

TEST_CASE("a thread has to wait for its copies, whatever barriers follow") {
    check_needs(copy, "cp.async.wait_all;", read_own);
    check_needs(copy + commit, "cp.async.wait_group 0;", "bar.sync 0;" + read_other);
    check_needs(copy, commit, "cp.async.wait_group 0;" + read_own);
}

TEST_CASE("a wait leaves the newest groups pending") {
    const string two_stages = copy + commit + "cp.async.ca.shared.global [%r1+256], [%in], 4;" + commit;
    check_needs(two_stages, "cp.async.wait_group 1;", read_own);
    check_needs(two_stages + "cp.async.wait_group 1;", "cp.async.wait_group 0;", "ld.shared.u32 %r3, [%r1+256];");
}

TEST_CASE("another thread needs a barrier after the wait") {
    CHECK_CONTAINS(found(copy + "bar.sync 0; cp.async.wait_all;" + read_other), "races with");
}

TEST_CASE("an mbarrier delivers the copies that signal it") {
    check_needs(copy + "cp.async.mbarrier.arrive.noinc.shared.b64 [gate]; bar.sync 0;", pass_gate, read_other);
    check_needs("@%p0 mbarrier.expect_tx.shared.b64 [gate], 256;"
                "@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [cells], [%in], 256, [gate];"
                "mbarrier.arrive.shared.b64 %d0, [gate]; bar.sync 0;",
                pass_gate, read_other);
}

TEST_CASE("a bulk copy to global memory is delivered only by a full wait") {
    check_needs("st.shared.u32 [%r1], 1; bar.sync 0; @!%p0 exit;"
                "cp.async.bulk.global.shared::cta.bulk_group [%in], [cells], 256; cp.async.bulk.commit_group;"
                "cp.async.bulk.wait_group.read 0;",
                "cp.async.bulk.wait_group 0;", "ld.u32 %r3, [%in+100];");
}
