// Text that ptxas takes, and so we must.
#include "fixture.hpp"

#include <random>

namespace {

constexpr const char* bodies[] = {
    "add .u32 r1, r02, 0b101 + 017 + 0xFU;",
    "add.s32.sat.sat r1, r2+4, (.s64)1 ? WARP_SZ : -1;",
    "add.f32 v.x, v.g, .5e-1; add.f32 f1, f1, 0d3FF0000000000000; mov.b32 r1, 0f3F800000;",
    "mov.v4.u32 {r0, r1, r2, r3}, %tid; mov.u16 h1, %ntid.y; mov.b64 d1, {r1, 5}; mov.b32 r1, %envreg31;",
    "mov.u64 d1, g+4; mov.u64 d1, g[1]; mov.u32 r1, s; mov.u64 d1, by_reg; mov.u64 d1, a; mov.b64 {r1, _}, d1;",
    "and.pred p1, !p2, 1; setp.lt.and.f32 _|p1, f1, 1.5, !p2; @%is_explicit_cluster ret;",
    "ld.global.u32 {r1}, g[r1+1]; ld.u32 r1, [s]; ld.global.v2.f32 {f1, _}, [d1+-4*2]; ld.global.v4.f32 v, [g];",
    "ld.global.nc.L1::no_allocate.L2::128B.u8 d1, [d2]; st.shared::cta.u8 [r1], d1; atom.add.u32 _, [d1], 1;",
    ".reg .b32 add; mov.b32 add, 1; { .reg .b32 g, r<2>; mov.b32 g, r5; }",
    ".local .b32 z<4>; st.local.b32 [z3], 1; .align 8 .const .b32 c = 1;",
    "bra L; { L: bra L; } { bra L; } L:",
    "T: .branchtargets A<2>, B; brx.idx r1, T; A0: A1: B:",
    "call (r1), by_param, (r2); call.uni (_), by_reg, (5); { .param .b32 x, y; call (y), by_reg, (x); }",
    "P: .callprototype (.param .b32 _) _ (.param .b32 _); call (r1), d1, (r2), P;",
    "T: .calltargets by_reg; call (r1), d1, (r2), T;",
    ".loc 1 2 3 ret;",
    ".target sm_90 .extern .func inner(); call inner;",
    "bar.red.popc.u32 r1, 0, p1; barrier.cta.red.or.aligned.pred p1, 1, 64, !p2; shfl.sync.up.b32 r1|p1, r2, 1, 0, -1;",
    "vadd4.u32.u32.u32.sat r1.b20, r2.b7610, r3, r4; vmad.s32.s32.u32.sat r1, -r2.h1, r3.b0, r4;",
    "tex.2d.v4.f32.f32 v, [t, {f1, f2}]; tex.level.1d.v4.u32.f32 {r0, r1, r2, r3}|p1, [d1, {f1}], f2;",
    "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {f0, f1, f2, f3}, {r0, r1}, {r2}, {f0, f1, f2, f3};",
    "cp.async.cg.shared.global [r1], [d1], 16, r2; cp.async.wait_group 0;",
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [r1], [d1], 16, [r2];",
    "cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [d1], [r1], r2, d1; cp.async.bulk.wait_group.read 0;",
    // These are not run, but a module may hold them.
    "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [d1], [r1], 16;",
    "barrier.cluster.arrive; mapa.shared::cluster.u32 r1, r2, 1; fence.proxy.async;",
};

constexpr const char* modules[] = {
    ".func f() { ret; } .func other(); .alias other, f; .entry k { call other; }",
    "#line 4 \"a.cu\"\n# 1 \"a.cu\" 3\n.entry k() .maxntid 64, 2 .minnctapersm 2 .pragma \"nounroll\"; {}",
    ".global .u32 v<4>; .global .v2 .u32 w[][2] = {{{1, 2}}, {}}; .global .u8 b[] = {0xff00(generic(v1)+1), 300};",
    ".extern .global .u32 x[]; .visible .global .u32 x[4]; .global .texref t = { width = 4 };",
    ".func f(.param .b8 rest[]) .noreturn { trap; } .entry k { .param .b8 x[3]; call f, (x); }",
    ".entry k(.param .u64 .ptr .global .align 16 p) {}",
    ".file 1 \"a // b.cu\", 1, 2 .section .debug_str { $L__info: .b8 95, 0 }",
};

std::vector<std::string> all_texts() {
    std::vector<std::string> texts{".version 8.0\n.target compute_90, texmode_unified\n.address_size 64\n"};
    for (const char* body : bodies)
        texts.push_back(kernel_of(body));
    for (const char* text : modules)
        texts.push_back(module_of(text));
    return texts;
}

} // namespace

TEST_CASE("valid PTX is accepted") {
    for (const std::string& text : all_texts()) {
        CAPTURE(text);
        CHECK_NOTHROW(parse(text));
    }
}

TEST_CASE("ptxas agrees that it is valid" * ptxas) {
    for (const std::string& text : all_texts()) {
        const test::Finished finished = assemble(text);
        CHECK_MESSAGE(finished.exit_code == 0, text, finished.err);
    }
}

TEST_CASE("a byte-order mark and CRLF change nothing") {
    const Module module =
        parse("\xEF\xBB\xBF// A\r\n.version 8.0\r\n.target sm_80\r\n# 1 \"a\"\r\n.entry k {\r\nret;\r\n}\r\n");
    CHECK(module.functions.at(0).instructions.at(0).line == 6);
}

TEST_CASE("damaged text gives a sound tree or a ParseError, and nothing worse") {
    const std::vector<std::string> texts = all_texts();
    std::mt19937 random(1);
    const auto near_end = [&](const std::string& text) {
        return text.size() - 1 - random() % std::min<std::size_t>(text.size(), 120);
    };
    for (int round = 0; round < 1500; ++round) {
        std::string text = texts[random() % texts.size()];
        const std::string& other = texts[random() % texts.size()];
        const std::size_t to = near_end(text), from = near_end(other), cut = random() % 8;
        text.replace(to, cut, other, from, random() % 8);
        CAPTURE(text);
        CHECK_NOTHROW(LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
    }
}
