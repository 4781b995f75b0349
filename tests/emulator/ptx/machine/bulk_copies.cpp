// `cp.async.bulk`, and the mbarriers that count its bytes.
#include "../device.hpp"

using namespace test;
using Kind = ptx::Finding::Kind;
using std::string;

namespace {

// One block of 64 threads. %p0 is true in thread 0, and %r1 is the address of a thread's word of `cells`.
Device device_for(const string& body) {
    return Device(kernel(R"(
        setp.eq.u32 %p0, %t, 0; mov.u32 %r1, cells; mad.lo.u32 %r1, %t, 4, %r1;
        @%p0 mbarrier.init.shared.b64 [gate], 1; fence.mbarrier_init.release.cluster; bar.sync 0;)" +
                             body,
                         ".shared .align 16 .u32 cells[64], more[64]; .shared .b64 gate;"));
}

string copy_in(const string& operands) {
    return "@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes " + operands + ", [gate];";
}

const string copy_all = copy_in("[cells], [%in], 256");
const string expect_all = "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [gate], 256;";
const string await_gate = "wait: mbarrier.try_wait.parity.shared.b64 %p1, [gate], 0; @!%p1 bra wait;";
const string use_cell = "ld.shared.u32 %r2, [%r1]; st.global.u32 [%mine], %r2;";
const string copy_out = R"(fence.proxy.async; bar.sync 0;
    @%p0 cp.async.bulk.global.shared::cta.bulk_group [%out], [cells], 256;
    cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;)";

const Words input = words(64, [](auto i) { return 3 * i + 1; });

} // namespace

TEST_CASE("a bulk copy completes its mbarrier, whether it is expected before or after") {
    const string bodies[] = {
        expect_all + copy_all + await_gate + use_cell, copy_all + expect_all + await_gate + use_cell,
        copy_all + "@%p0 mbarrier.expect_tx.shared.b64 [gate], 256; @%p0 mbarrier.arrive.shared.b64 _, [gate];" +
            await_gate + use_cell,
        "cp.async.bulk.prefetch.L2.global [%in], 256;" + expect_all + copy_all + await_gate + copy_out,
        "mad.wide.u32 %d0, %t, 4, %in; ld.global.u32 %r2, [%d0];"
        "mov.u32 %r3, more; mad.lo.u32 %r3, %t, 4, %r3; st.shared.u32 [%r3], %r2; bar.sync 0;" +
            expect_all +
            "@%p0 cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [cells], [more], 256, "
            "[gate];" +
            await_gate + use_cell};
    for (const string& body : bodies)
        for (const unsigned seed : {0, 1, 2}) {
            INFO(body);
            Device device = device_for(body);
            device.launch.shuffle_seed = seed;
            device.launch.checks = {.races = seed != 0, .unwritten = seed != 0};
            CHECK_WORDS(device.run({1}, {64}, input), input);
        }
}

TEST_CASE("an mbarrier's phase lasts until its last byte has come") {
    const auto record = [](int word) {
        return "mbarrier.test_wait.parity.shared.b64 %p1, [gate], 0; selp.u32 %r2, 1, 0, %p1; st.global.u32 [%out+" +
               std::to_string(4 * word) + "], %r2;";
    };
    Device device = device_for("@!%p0 ret;" + expect_all + record(0) + copy_in("[cells], [%in], 240") + record(1) +
                               "mbarrier.complete_tx.shared.b64 [gate], 16;" + record(2));
    CHECK_WORDS(device.run({1}, {3}, input), {0, 0, 1});
}

TEST_CASE("a bulk copy's addresses and size are checked") {
    const auto fault = [](const string& operands) { return device_for(copy_in(operands)).fail({1}, {64}, input); };
    CHECK_CONTAINS(fault("[cells], [%in+16], 256").text(), "read is out of bounds, at offset 256 of an allocation");
    CHECK_CONTAINS(fault("[cells+32], [%in], 256").text(), "write is out of bounds");
    CHECK(fault("[cells], [%in+8], 16").kind == Kind::misaligned);
    CHECK_CONTAINS(fault("[cells], [%in], 24").problem, "not a multiple of 16");
}

TEST_CASE("the checks see through a bulk copy") {
    Device impatient = device_for(expect_all + copy_all + use_cell);
    impatient.launch.checks.races = true;
    CHECK_CONTAINS(impatient.fail({1}, {64}, input).problem, "comes before any wait for the asynchronous copy");

    const string half = "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [gate], 128;" + copy_in("[cells], [%in], 128");
    for (const string& use : {use_cell, copy_out}) {
        Device device = device_for((half + await_gate).append(use));
        device.launch.checks.unwritten = true;
        const ptx::Finding finding = device.fail({1}, {64}, input);
        CHECK(finding.kind == Kind::unwritten);
        CHECK_CONTAINS(finding.text(), "offset 128 of the shared variable 'cells'");
    }
}
