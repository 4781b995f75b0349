// Clusters: their barrier, their shared memory, and what the checks make of both. The values that a GPU gives are in
// tests/emulator/driver/differential.
#include "../device.hpp"

using namespace test;
using Kind = ptx::Finding::Kind;
using std::string;

namespace {

/// Clusters of four blocks. %r0 is the block's rank and %r1 the next. %r2 is the address of the thread's word of
/// `cells`, and %r3 that of the same word in the next block.
struct Clusters : Device {
    explicit Clusters(const string& body, ptx::Checks checks = {}, unsigned seed = 0)
        : Device(kernel(R"(
              mov.u32 %r0, %cluster_ctarank; add.u32 %r1, %r0, 1; rem.u32 %r1, %r1, 4;
              mov.u32 %r2, cells; mad.lo.u32 %r2, %t, 4, %r2; mapa.shared::cluster.u32 %r3, %r2, %r1;)" +
                            body,
                        ".shared .u32 cells[512];")) {
        launch.cluster = {4};
        launch.checks = checks;
        launch.shuffle_seed = seed;
    }
};

constexpr ptx::Checks all_checks{.races = true, .unwritten = true};

const string arrive = "barrier.cluster.arrive;", leave = "barrier.cluster.wait;", barrier = arrive + leave;
const string write_own = "st.shared.u32 [%r2], %i;", write_next = "st.shared::cluster.u32 [%r3], %i;";
const string read_own = "ld.shared.u32 %r4, [%r2]; st.global.u32 [%mine], %r4;";
const string read_next = "ld.shared::cluster.u32 %r4, [%r3]; st.global.u32 [%mine], %r4;";

/// For each thread of 12 blocks, the number of the thread that is `steps` blocks further round its cluster.
Words rotated(unsigned threads, unsigned steps) {
    return words(12 * threads,
                 [=](unsigned i) { return i - i % (4 * threads) + (i + steps * threads) % (4 * threads); });
}

} // namespace

TEST_CASE("the blocks of a cluster pass values round, with no finding") {
    const string step = "st.shared.u32 [%r2], %r4;" + barrier + read_next + barrier;
    const string through_global = "st.global.u32 [%mine], %i;" + barrier +
                                  "sub.s32 %r5, %r1, %r0; mov.u32 %r6, %ntid.x; mul.lo.s32 %r5, %r5, %r6;"
                                  "mad.wide.s32 %d0, %r5, 4, %mine; ld.global.u32 %r4, [%d0];" +
                                  barrier + "st.global.u32 [%mine], %r4;";
    const std::pair<string, unsigned> cases[] = {{"mov.u32 %r4, %i;" + step + step, 2},
                                                 {barrier + write_next + barrier + read_own, 3},
                                                 {write_own + arrive + "bar.sync 0;" + leave + read_next + barrier, 1},
                                                 {"setp.lt.u32 %p0, %t, 7; @%p0 bra late;" + write_own + barrier +
                                                      "bra on; late:" + write_own + barrier + "on:" + read_next +
                                                      barrier,
                                                  1},
                                                 {through_global, 1}};
    for (const auto& each : cases)
        for (const unsigned threads : {1, 40, 300})
            for (const unsigned seed : {0, 1, 2}) {
                INFO(each.first);
                Clusters checked(each.first, all_checks, seed), plain(each.first, {}, seed);
                plain.host_threads = 2;
                plain.launch.resident_blocks = 1;
                CHECK_WORDS(checked.run({12}, {threads}), rotated(threads, each.second));
                CHECK_WORDS(plain.run({12}, {threads}), rotated(threads, each.second));
            }
}

TEST_CASE("a cluster that passes barriers while it polls lets a later one start") {
    // The first cluster's first block polls, and tells the others through its shared memory.
    Clusters device(R"(
        setp.ge.u32 %p0, %i, 4; @%p0 st.volatile.global.u32 [%in], 1; @%p0 ret;
        mapa.shared::cluster.u32 %r3, %r2, 0;
        again: ld.volatile.global.u32 %r4, [%in]; st.shared.u32 [%r2], %r4;)" +
                    barrier + read_next + barrier + "setp.eq.u32 %p0, %r4, 0; @%p0 bra again;");
    CHECK_WORDS(device.run({8}, {1}), {1, 1, 1, 1, 0, 0, 0, 0});
}

TEST_CASE("clusters that do not poll run one at a time, and need memory for all their blocks") {
    Clusters device("again:" + barrier + "add.u32 %n, %n, 1; setp.lt.u32 %p0, %n, 50; @%p0 bra again;");
    device.run({40}, {32});
    CHECK(device.loans.size() == 3);
    device.max_loans = 2;
    CHECK(device.fail({40}, {32}).kind == Kind::out_of_memory);
}

TEST_CASE("accesses to another block's shared memory are checked") {
    const auto fault = [](const string& body) { return Clusters(body).fail({4}, {32}); };
    const ptx::Finding exited = fault(write_own + barrier + read_next);
    CHECK(exited.kind == Kind::remote_access);
    CHECK_CONTAINS(exited.problem, "which has exited");
    CHECK_CONTAINS(fault("mapa.shared::cluster.u32 %r3, %r2, 4;" + read_next).problem, "rank 4, in a cluster of 4");
    CHECK_CONTAINS(fault("add.u32 %r3, %r3, 2048;" + read_next).text(),
                   "out of bounds, at offset 2048 of the shared memory of the block of rank 1");
    CHECK(fault("add.u32 %r3, %r3, 2;" + read_next).kind == Kind::misaligned);
    CHECK(fault("ld.shared.u32 %r4, [%r3];").kind == Kind::illegal_instruction);
}

TEST_CASE("a cluster's barrier that cannot complete is a fault") {
    const auto fault = [](const string& body) { return Clusters(body).fail({4}, {64}); };
    CHECK_CONTAINS(fault("setp.ne.u32 %p0, %r0, 2; @%p0 " + arrive + leave).problem,
                   "the cluster's barrier can never complete: 192 of 256 threads");
    CHECK(fault("setp.eq.u32 %p0, %i, 70; @%p0 bar.sync 0;" + barrier).kind == Kind::deadlock);
    CHECK_CONTAINS(fault(arrive + arrive).problem, "for a second time");
}

TEST_CASE("the checks find mistakes in a cluster") {
    const string racy[] = {
        barrier + write_own + "bar.sync 0;" + read_next + barrier,
        write_own + barrier + read_own + write_next + barrier, arrive + write_own + leave + read_next + barrier,
        // The barrier orders nothing between clusters.
        barrier + "setp.eq.u32 %p0, %r0, 0; mad.wide.u32 %d0, %t, 4, %out; @%p0 st.global.u32 [%d0], %i;" + barrier};
    const string unwritten = "setp.ne.u32 %p0, %r0, 2; @%p0 " + write_own + barrier + read_next + barrier;
    for (const unsigned seed : {0, 1, 2}) {
        for (const string& body : racy)
            CHECK_MESSAGE(Clusters(body, {.races = true}, seed).fail({8}, {64}).kind == Kind::race, body);
        CHECK(Clusters(unwritten, all_checks, seed).fail({8}, {64}).kind == Kind::unwritten);
    }
}
