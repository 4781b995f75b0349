// The check for data races. Most tests are pairs: a kernel that is right, and the same with one thing missing.
#include "../device.hpp"

#include <random>
#include <set>

namespace {

using namespace test;
using std::string;

// %r14 is the thread's word of `cells`, and %r15 its warp. %p14 is true in thread 0, and %p15 in block 0.
string source(const string& body) {
    return kernel("mov.u32 %r14, cells; mad.lo.u32 %r14, %t, 4, %r14; shr.u32 %r15, %t, 5; setp.eq.u32 %p14, %t, 0;"
                  "mov.u32 %r0, %ctaid.x; setp.eq.u32 %p15, %r0, 0;\n" +
                      body,
                  ".shared .align 16 .u32 cells[128]; .shared .u32 flag; .shared .u64 gate;");
}

/// The finding under one seed, if there is one.
string finding(const string& body, unsigned blocks, unsigned threads, unsigned seed) {
    Device device(source(body));
    device.launch.checks.races = true;
    device.launch.shuffle_seed = seed;
    try {
        device.run({blocks}, {threads}, Words(64));
        return "";
    } catch (const ptx::Fault& fault) {
        CHECK_MESSAGE(fault.finding.kind == ptx::Finding::Kind::race, fault.finding.text());
        return fault.what();
    }
}

void check_no_race(const string& body, unsigned blocks = 2, unsigned threads = 96) {
    for (unsigned seed = 0; seed < 4; ++seed)
        CHECK_MESSAGE(finding(body, blocks, threads, seed) == "", body);
}

void check_races(const string& body, unsigned blocks = 2, unsigned threads = 96) {
    for (unsigned seed = 0; seed < 4; ++seed)
        CHECK_MESSAGE(finding(body, blocks, threads, seed) != "", body, "\nseed ", seed);
}

void check_needs(const string& before, const string& needed, const string& after, unsigned blocks = 2) {
    check_no_race(before + needed + after, blocks);
    check_races(before + after, blocks);
}

string read_neighbour(unsigned distance) {
    return "xor.b32 %r1, %r14, " + std::to_string(4 * distance) + "; ld.shared.u32 %r2, [%r1];";
}

const string write_own = "st.shared.u32 [%r14], %i;";

} // namespace

TEST_CASE("a race names both sides and the memory") {
    CHECK(
        finding(write_own + '\n' + read_neighbour(32), 1, 64, 0) ==
        "kernel 'k' at line 17 of the PTX, block (0, 0, 0), thread (0, 0, 0): a 4-byte read races with a 4-byte write "
        "at line 16 of the PTX by block (0, 0, 0), thread (32, 0, 0), at offset 128 of the shared variable 'cells' "
        "(512 bytes)");
    CHECK_CONTAINS(
        finding("st.u16 [%in+6], %i;", 2, 1, 0),
        "block (1, 0, 0), thread (0, 0, 0): a 2-byte write races with a 2-byte write at line 16 of the PTX by "
        "block (0, 0, 0), thread (0, 0, 0), at offset 6 of an allocation (256 bytes)");
}

TEST_CASE("a barrier orders its block, whichever access comes first") {
    check_needs(write_own, "bar.sync 0;", read_neighbour(1));
    check_needs(read_neighbour(1), "bar.sync 0;", write_own);
    check_needs("st.u32 [%mine], %i;", "bar.sync 0;", "xor.b64 %d0, %mine, 4; ld.u32 %r1, [%d0];");
    check_races("@%p15 st.u32 [%mine], %i; bar.sync 0; ld.u32 %r1, [%out];");
    check_no_race(write_own + "setp.eq.u32 %p0, %r15, 0; @%p0 exit; bar.sync 0; ld.shared.u32 %r1, [cells];");
}

TEST_CASE("a warp's synchronisation orders the lanes that take part, and what they had seen") {
    check_needs(write_own, "bar.warp.sync -1;", read_neighbour(31));
    check_races(write_own + "bar.warp.sync -1;" + read_neighbour(32), 1, 64);
    const string by_eights = "and.b32 %r3, %t, 24; shl.b32 %r3, 0xff, %r3; bar.warp.sync %r3;";
    const string by_columns = "and.b32 %r3, %t, 7; shl.b32 %r3, 0x01010101, %r3; bar.warp.sync %r3;";
    check_no_race(write_own + by_eights + read_neighbour(7));
    check_needs(write_own + by_eights, by_columns, read_neighbour(31));
    check_no_race(read_neighbour(1) + "shfl.sync.bfly.b32 %r2, %r2, 2, 31, -1;" + write_own);
}

TEST_CASE("a named barrier orders only the warps that use it") {
    const string pairs = "shr.u32 %r3, %r15, 1; bar.sync %r3, 64;";
    check_no_race(write_own + pairs + read_neighbour(32), 1, 128);
    check_races(write_own + pairs + read_neighbour(64), 1, 128);

    const auto handing_over = [](const string& producer) {
        return "setp.eq.u32 %p0, %r15, 0; @!%p0 bra take;" + producer + "exit; take: bar.sync 1, 64;" +
               read_neighbour(32);
    };
    check_no_race(handing_over(write_own + "bar.arrive 1, 64;"), 1, 64);
    check_races(handing_over("bar.arrive 1, 64;" + write_own), 1, 64);
}

TEST_CASE("an mbarrier orders stores and asynchronous copies") {
    for (const string& store : {write_own, string("cp.async.ca.shared.global [%r14], [%in], 4; cp.async.wait_all;")})
        check_needs("@%p14 mbarrier.init.shared.b64 [gate], 96; bar.sync 0;" + store +
                        "mbarrier.arrive.shared.b64 %d0, [gate];",
                    "again: mbarrier.test_wait.shared.b64 %p0, [gate], %d0; @!%p0 bra again;",
                    "ld.shared.u32 %r1, [cells+160];");
}

TEST_CASE("bytes are told apart, and wide accesses meet narrow ones") {
    const string own_byte = "mov.u32 %r1, cells; add.u32 %r1, %r1, %t; st.shared.u8 [%r1], %t;";
    check_needs("ld.shared.v4.u32 {%r4, %r5, %r6, %r7}, [cells+16];", "bar.sync 0;", own_byte);
    check_needs(own_byte, "bar.sync 0;", "@%p14 ld.shared.u16 %r4, [cells];");
}

TEST_CASE("scattered and spaced reads race like any others") {
    for (const string place :
         {"mul.lo.u32 %r1, %t, 37; rem.u32 %r1, %r1, 96;", "shl.b32 %r1, %t, 1; min.u32 %r1, %r1, 126;"}) {
        const string gather = place + "mov.u32 %r2, cells; mad.lo.u32 %r1, %r1, 4, %r2; ld.shared.u32 %r2, [%r1];";
        check_needs(write_own, "bar.sync 0;", gather);
        check_needs(gather, "bar.sync 0;", write_own);
        check_needs("st.shared.u32 [flag], 1;" + gather, "bar.sync 0;", write_own);
    }
}

TEST_CASE("threads may all store one value, but not count that way") {
    check_no_race("st.u32 [%in], 1; st.shared.u32 [flag], 7; ld.shared.u32 %r1, [flag];");
    check_no_race("mbarrier.init.shared.b64 [gate], 96;");
    check_races("add.u32 %r1, %t, 1; mbarrier.init.shared.b64 [gate], %r1;");
    check_races("st.u32 [%in], %t;", 1, 2);
    check_races("ld.u32 %r1, [%in]; add.u32 %r1, %r1, 1; st.u32 [%in], %r1;", 1, 2);
    check_races("@!%p14 exit; ld.u32 %r1, [%in]; add.u32 %r1, %r1, 1; st.u32 [%in], %r1;");
}

TEST_CASE("atomics race with plain accesses, and beyond their scope") {
    const string clear = "@%p14 st.shared.u32 [flag], 0;", count = "red.shared.add.u32 [flag], 1;";
    check_needs(clear, "bar.sync 0;", count);
    check_needs(count, "bar.sync 0;", "@%p14 ld.shared.u32 %r1, [flag];");
    check_no_race("atom.gpu.add.u32 %r1, [%in], 1; st.u32 [%mine], %r1;");
    check_no_race("red.cta.add.u32 [%in], 1;", 1);
    CHECK_CONTAINS(finding("red.cta.add.u32 [%in], 1;", 2, 32, 0), "has the scope of its block alone");
    check_no_race("ld.u32 %r1, [%in]; again: mov.u32 %r2, %r1; add.u32 %r3, %r1, 1; atom.cas.b32 %r1, [%in], %r2, %r3;"
                  "setp.ne.u32 %p0, %r1, %r2; @%p0 bra again;");
}

TEST_CASE("a message to another block needs a fence for the device, and a wait") {
    const auto message = [](const string& send, const string& load) {
        const string wait =
            load.empty() ? "" : "again: " + load + " %r1, [%in]; setp.eq.u32 %p0, %r1, 0; @%p0 bra again;";
        return "@!%p15 bra take; st.u32 [%mine], %i; bar.sync 0; @!%p14 exit;" + send + " [%in], 1; exit;" +
               "take: @!%p14 bra join;" + wait + "join: bar.sync 0; ld.u32 %r1, [%out+200];";
    };
    check_no_race(message("st.release.gpu.u32", "ld.acquire.gpu.u32"));
    check_no_race(message("membar.gl; st.volatile.u32", "ld.volatile.u32"));
    check_no_race(message("membar.gl; st.cg.u32", "ld.cg.u32"));
    check_no_race(message("fence.acq_rel.gpu; red.add.u32", "ld.relaxed.gpu.u32"));
    check_races(message("st.relaxed.gpu.u32", "ld.acquire.gpu.u32"));
    check_races(message("membar.cta; st.volatile.u32", "ld.volatile.u32"));
    check_races(message("st.volatile.u32 [%in], 1; membar.gl; st.volatile.u32", ""));
}

TEST_CASE("the last block may read what the others left, and clear the count") {
    check_needs("st.u32 [%mine], %i;", "membar.gl;",
                "bar.sync 0; @!%p14 exit; atom.add.u32 %r1, [%in], 1; setp.ne.u32 %p0, %r1, 4; @%p0 exit;"
                "ld.u32 %r1, [%out+200]; ld.u32 %r1, [%out+900]; st.u32 [%in], 0;",
                5);
}

TEST_CASE("a spin lock orders what it guards, within a warp too") {
    check_needs("again: atom.cas.b32 %r1, [%in], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra again;"
                "ld.u32 %r2, [%out]; add.u32 %r2, %r2, 1; st.u32 [%out], %r2;",
                "membar.gl;", "atom.exch.b32 %r1, [%in], 0;");
}

TEST_CASE("each of a grid's barriers orders only what came before it") {
    const auto barrier = [](const string& label) {
        return "bar.sync 0; @!%p14 bra " + label + "_end;" +
               "mov.b32 %r1, %envreg2; mov.b32 %r2, %envreg1; mov.b64 %d0, {%r1, %r2};"
               "selp.u32 %r1, 0x7fffffff, 1, %p15; atom.add.release.gpu.u32 %r1, [%d0+4], %r1;" +
               label + ": ld.acquire.gpu.u32 %r2, [%d0+4]; xor.b32 %r2, %r2, %r1; setp.ge.s32 %p0, %r2, 0; @%p0 bra " +
               label + ';' + label + "_end: bar.sync 0;";
    };
    const auto run = [&](const string& between) {
        Device device(source(barrier("first") + "@!%p15 st.u32 [%mine], %i;" + between +
                             "@%p15 ld.u32 %r1, [%out+128];" + barrier("last")));
        device.launch.checks.races = device.launch.is_cooperative = true;
        device.run({2}, {32});
    };
    run(barrier("second"));
    CHECK_ERROR("races with", run(""));
}

TEST_CASE("random accesses and synchronisations race exactly when vector clocks say so") {
    constexpr unsigned threads = 96, steps = 14;
    std::mt19937 random(1);
    const auto pick = [&](auto... choices) { return std::array{choices...}[random() % sizeof...(choices)]; };
    int racy = 0;
    for (int trial = 0; trial < 200; ++trial) {
        struct Past {
            unsigned thread, cell;
            bool wrote;
        };
        std::vector<Past> past;
        std::vector<std::set<std::size_t>> knows(threads);
        string body;
        bool races = false;
        for (unsigned step = 0; step < steps; ++step) {
            const unsigned thread = pick(0U, 1U, 9U, 33U, 64U), cell = random() % 4;
            const auto meet = [&](unsigned size) {
                const unsigned first = thread / size * size;
                std::set<std::size_t> all;
                for (unsigned i = first; i < first + size; ++i)
                    all.insert(knows[i].begin(), knows[i].end());
                std::fill_n(knows.begin() + first, size, all);
                body += "sub.u32 %r1, %t, " + std::to_string(first) + "; setp.lt.u32 %p0, %r1, " +
                        std::to_string(size) + ';';
                return first;
            };
            if (const unsigned size = pick(0U, 0U, 0U, 0U, 8U, 32U, threads, threads); size == threads) {
                meet(size);
                body += "bar.sync 0;";
            } else if (size != 0) {
                const unsigned first = meet(size);
                body += "@%p0 bar.warp.sync " + std::to_string(UINT32_MAX >> (32 - size) << first % 32) + ';';
            } else {
                const bool writes = random() % 2 == 0;
                for (std::size_t i = 0; i < past.size(); ++i)
                    races |= past[i].cell == cell && (writes || past[i].wrote) && !knows[thread].contains(i);
                knows[thread].insert(past.size());
                past.push_back({thread, cell, writes});
                const string address = "[cells+" + std::to_string(4 * cell) + ']';
                body += "setp.eq.u32 %p0, %t, " + std::to_string(thread) + "; @%p0 " +
                        (writes ? "st.shared.u32 " + address + ", " + std::to_string(step + 1) + ';'
                                : "ld.shared.u32 %r2, " + address + ';');
            }
        }
        racy += races;
        CHECK_MESSAGE(finding(body, 1, threads, trial % 3).empty() == !races, body);
    }
    CHECK(racy > 40);
    CHECK(racy < 160);
}

TEST_CASE("the part of a vector that nothing uses was not read by the source") {
    const string read_three =
        "xor.b32 %r1, %r14, 128; and.b32 %r1, %r1, -16; ld.shared.v4.u32 {%r2, %r3, %r4, %r5}, [%r1];"
        "add.u32 %r2, %r2, %r3; add.u32 %r2, %r2, %r4; st.u32 [%mine], %r2;";
    const auto write_field = [](unsigned field) {
        return "and.b32 %r6, %t, 3; setp.eq.u32 %p0, %r6, " + std::to_string(field) + "; @%p0" + ' ' + write_own;
    };
    for (unsigned field = 0; field < 4; ++field)
        for (const string& body : {read_three + write_field(field), write_field(field) + read_three})
            field == 3 ? check_no_race(body, 2, 64) : check_races(body, 2, 64);
}

TEST_CASE("a variable whose value counts only if a test passes may have been loaded speculatively") {
    const string set = "@%p14 st.shared.u32 [flag], 5;", load = "ld.shared.u32 %r1, [flag]; add.u32 %r1, %r1, 1;";
    const string choose = "selp.u32 %r2, %r1, 0, %p14; st.u32 [%mine], %r2;";
    check_no_race(set + load + choose);
    check_no_race(load + set + choose);
    check_no_race(set + load + "setp.gt.u32 %p0, %r1, 2; and.pred %p1, %p0, %p14; @%p1 st.u32 [%mine], 1;");
    check_no_race("@%p14 bra SET; ld.shared.u32 %r1, [flag]; bra JOIN; SET: mov.u32 %r1, %n; st.shared.u32 [flag], %r1;"
                  "JOIN:" +
                  choose);

    check_races(set + load + "@%p15 mov.u32 %r1, 0; bra ON; ON: st.u32 [%mine], %r1;");
    check_races(set + load + choose + "st.u32 [%mine], %r1;");
    check_races(set + load + "setp.gt.u32 %p0, %r1, 2; @%p0 st.u32 [%mine], 1;");
    check_races(set + load + "setp.gt.u32 %p0, %r1, 2; selp.u32 %r2, 1, 0, %p0; st.u32 [%mine], %r2;");
    check_races(write_own + "xor.b32 %r1, %r14, 128; ld.shared.u32 %r1, [%r1];" + choose);
}

TEST_CASE("a launch that a race keeps going is ended, with its finding") {
    // Every thread adds 1 with no atomic, so the count that they wait for never comes.
    string padding;
    for (int i = 0; i < 100; ++i)
        padding += "add.u32 %r2, %r2, %r1;";
    Device device(source("@%p14 st.shared.u32 [flag], 0; bar.sync 0; ld.shared.u32 %r1, [flag]; add.u32 %r1, %r1, 1;"
                         "st.shared.u32 [flag], %r1; bar.sync 0; again: ld.shared.u32 %r1, [flag];"
                         "setp.ne.u32 %p0, %r1, 32; @%p0 bra rest;" +
                         padding + "st.u32 [%out], %r2; rest: @%p0 bra again;"));
    device.launch.checks.races = device.keeps_going = true;
    CHECK(device.fail({1}, {32}).kind == ptx::Finding::Kind::budget);
    REQUIRE_FALSE(device.findings.empty());
    CHECK(device.findings[0].kind == ptx::Finding::Kind::race);
}
