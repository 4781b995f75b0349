// Loads, stores and atomics in each state space, and the faults of bad addresses.
#include "../device.hpp"

#include <bit>

// PTX is easiest to read when it is put together with `+`.
// NOLINTBEGIN(performance-inefficient-string-concatenation)

using namespace test;
using Kind = ptx::Finding::Kind;

TEST_CASE("loads and stores of every size and stride move the same bytes as a plain loop") {
    struct Shape {
        const char *type, *registers;
        std::uint32_t size;
    };
    const Shape shapes[] = {{"u8", "%r0", 1},
                            {"s16", "%d2", 2},
                            {"f32", "%f0", 4},
                            {"b64", "%d2", 8},
                            {"v2.u8", "{%h0, %h1}", 2},
                            {"v4.s8", "{%r0, %r1, %r2, %r3}", 4},
                            {"v2.b32", "{%r0, %r1}", 8},
                            {"v4.u16", "{%h0, %h1, %h2, %h3}", 8},
                            {"v4.b32", "{%r0, %r1, %r2, %r3}", 16},
                            {"v2.u64", "{%d2, %d3}", 16},
                            {"b128", "%q", 16}};
    std::vector<std::uint8_t> bytes(16 * 1024);
    for (std::size_t i = 0; i < bytes.size(); ++i)
        bytes[i] = static_cast<std::uint8_t>(i * 37 + i / 251);

    for (const Shape& shape : shapes)
        for (const std::string order : {"", "relaxed.gpu."}) {
            // Element n + across * x + down * y goes to the thread's own, unless the thread is one of every `skip`.
            const std::string type = order + "global." + shape.type, size = std::to_string(shape.size);
            Device device(R"(.version 8.3 .target sm_90 .address_size 64
                .entry k(.param .u64 out, .param .u64 in, .param .s32 across, .param .s32 down, .param .u32 skip) {
                .reg .b16 %h<4>; .reg .b32 %r<9>; .reg .f32 %f0; .reg .b64 %d<4>; .reg .b128 %q; .reg .pred %p;
                mov.u32 %r4, %tid.x; mov.u32 %r5, %tid.y; mov.u32 %r6, %ntid.x; mad.lo.u32 %r6, %r5, %r6, %r4;
                ld.param.u32 %r7, [skip]; and.b32 %r7, %r7, %r6; setp.eq.u32 %p, %r7, 1; @%p ret;
                ld.param.s32 %r7, [across]; mad.lo.s32 %r8, %r7, %r4, 400;
                ld.param.s32 %r7, [down]; mad.lo.s32 %r8, %r7, %r5, %r8;
                ld.param.u64 %d0, [in]; mad.wide.s32 %d0, %r8, )" +
                          size + ", %d0; ld." + type + ' ' + shape.registers +
                          ", [%d0]; ld.param.u64 %d1, [out]; mad.wide.u32 %d1, %r6, " + size + ", %d1; st." + type +
                          " [%d1], " + shape.registers + "; }");
            const std::uint64_t in = device.make(bytes);
            for (const ptx::Dimensions block : {ptx::Dimensions{75}, {16, 3}, {5, 7}})
                for (const int across : {0, 1, -3})
                    for (const std::uint32_t skip : {0, 17}) {
                        const int down = across == 1 ? 20 : -1;
                        std::vector<std::uint8_t> expected(block.count() * shape.size);
                        for (std::uint32_t i = 0; i < block.count(); ++i)
                            if ((i & skip) != 1)
                                std::copy_n(&bytes[(400 + across * (i % block.x) + down * (i / block.x)) * shape.size],
                                            shape.size, &expected[i * shape.size]);
                        const std::uint64_t out = device.make(expected.size());
                        device.launch.block = block;
                        device.run(
                            "k", {out, in, static_cast<std::uint32_t>(across), static_cast<std::uint32_t>(down), skip});
                        INFO(type, " ", block.x, " ", across, " ", skip);
                        CHECK(device.read<std::uint8_t>(out) == expected);
                    }
        }
}

TEST_CASE("a load into a wider register extends by its sign") {
    const auto high_word = [](const std::string& load) {
        return Device(kernel(load + "mov.b64 {%r0, %r1}, %d0; add.u32 %r0, %r0, %r1; st.global.u32 [%mine], %r0;"))
            .run({1}, {1}, {0x8081}, 0xFFFFFFF0)[0];
    };
    CHECK(high_word("ld.global.s8 %d0, [%in];") == 0xFFFFFF80);
    CHECK(high_word("ld.volatile.global.s16 %d0, [%in];") == 0xFFFF8080);
    CHECK(high_word("ld.global.u16 %d0, [%in];") == 0x8081);
    CHECK(high_word("ld.param.s32 %d0, [n];") == 0xFFFFFFEF);
    CHECK(high_word("ld.param.s32 %r5, [n]; cvt.u64.u32 %d0, %r5;") == 0xFFFFFFF0);
}

TEST_CASE("each lane's generic address may be in another space") {
    Device device(
        kernel(R"(
        .local .u32 own;
        st.local.u32 [own], 40; st.shared.u32 [common], 30; bar.sync 0;
        and.b32 %r0, %t, 3; mov.u64 %d0, %in;
        setp.eq.u32 %p0, %r0, 1; @%p0 ld.global.u64 %d0, [pointer];
        setp.eq.u32 %p0, %r0, 2; @%p0 cvta.shared.u64 %d0, common;
        setp.eq.u32 %p0, %r0, 3; @%p0 cvta.local.u64 %d0, own;
        ld.u32 %r1, [%d0];
        isspacep.global %p0, %d0; @%p0 add.u32 %r1, %r1, 100; isspacep.const %p0, %d0; @%p0 add.u32 %r1, %r1, 200;
        isspacep.shared %p0, %d0; @%p0 add.u32 %r1, %r1, 400; isspacep.local %p0, %d0; @%p0 add.u32 %r1, %r1, 800;
        st.u32 [%mine], %r1;)",
               ".const .u32 fixed[2] = {0, 20}; .global .u64 pointer = generic(fixed) + 4; .shared .u32 common;"));
    const Words expected{110, 220, 430, 840};
    CHECK_WORDS(device.run({1}, {40}, {10}), words(40, [&](auto i) { return expected[i % 4]; }));
}

TEST_CASE("parameters are read through their addresses") {
    Device device(kernel(R"(
        mov.u64 %d0, n; and.b32 %r0, %t, 3; cvt.u64.u32 %d1, %r0; add.u64 %d0, %d0, %d1; ld.param.u8 %r1, [%d0];
        cvta.param.u64 %d0, %d0; ld.u8 %r2, [%d0]; mad.lo.u32 %r1, %r2, 16, %r1; st.global.u32 [%mine], %r1;)"));
    CHECK_WORDS(device.run({1}, {8}, {0}, 0x04030201), words(8, [](auto i) { return (i % 4 + 1) * 17; }));
}

TEST_CASE("dynamic shared memory follows the static, and ends where it was asked to") {
    Device device(kernel(R"(
        st.shared.u8 [fixed+2], 7; mov.u32 %r0, more; mad.lo.u32 %r0, %t, 4, %r0; st.shared.u32 [%r0], 500; bar.sync 0;
        ld.shared.u8 %r1, [fixed+2]; ld.shared.u32 %r2, [more]; mov.u32 %r3, %dynamic_smem_size;
        add.u32 %r1, %r1, %r2; add.u32 %r1, %r1, %r3; st.global.u32 [%mine], %r1;)",
                         ".shared .u8 fixed[3]; .extern .shared .align 16 .u32 more[];"));
    device.launch.dynamic_shared_bytes = 40;
    CHECK_WORDS(device.run({1}, {10}), Words(10, 547));
    CHECK_CONTAINS(
        device.fail({1}, {11}).text(),
        "thread (10, 0, 0): a 4-byte write is out of bounds, at offset 56 of the block's shared memory (56 bytes)");
}

TEST_CASE("a kernel that names no shared variable finds shared memory from address 0") {
    Device device(kernel(R"(
        mul.wide.u32 %d0, %t, %n; st.shared.u32 [%d0], %i; bar.sync 0;
        xor.b32 %r0, %t, 1; mul.wide.u32 %d0, %r0, %n; cvta.shared.u64 %d0, %d0; ld.u32 %r0, [%d0];
        st.global.u32 [%mine], %r0;)"));
    device.launch.dynamic_shared_bytes = 2048;
    CHECK_WORDS(device.run({40}, {64}, {0}, 32), words(40 * 64, [](auto i) { return i ^ 1; }));
    CHECK_CONTAINS(device.fail({1}, {64}, {0}, 64).text(), "thread (48, 0, 0): a 4-byte write is out of bounds");
}

TEST_CASE("atomic operations give each lane what the one before left") {
    const auto after = [](const std::string& operation, std::uint32_t start) {
        Words finals;
        for (const std::string space : {"global", "shared"}) {
            const std::string cell = space == "global" ? "[%in]" : "[cell]";
            Device device(kernel("ld.global.u32 %r0, [%in]; st.shared.u32 [cell], %r0; bar.sync 0; sub.u32 %r0, %t, 9;"
                                 "mov.b32 %r2, 0x3C003800; mov.b32 %r3, 0x3F803F00; atom." +
                                     space + '.' + operation.substr(0, operation.find(' ')) + " %r1, " + cell + ',' +
                                     operation.substr(operation.find(' ')) + "; bar.sync 0; ld.volatile." + space +
                                     ".u32 %r1, " + cell + "; st.global.u32 [%mine], %r1;",
                                 ".shared .u32 cell;"));
            finals.push_back(device.run({1}, {300}, {start}).front());
        }
        CHECK(finals[0] == finals[1]);
        return finals[0];
    };
    CHECK(after("add.u32 %r0", 1) == 42151);
    CHECK(after("min.s32 %r0", 1) == 0U - 9);
    CHECK(after("min.u32 %r0", 1) == 0);
    CHECK(after("max.s32 %r0", 1) == 290);
    CHECK(after("max.u32 %r0", 1) == UINT32_MAX);
    CHECK(after("or.b32 %t", 1024) == 1535);
    CHECK(after("and.b32 -4", 15) == 12);
    CHECK(after("xor.b32 %t", 3) == 3);
    CHECK(after("inc.u32 6", 0) == 6);
    CHECK(after("dec.u32 6", 0) == 1);
    CHECK(after("exch.b32 5", 0) == 5);
    CHECK(after("cas.b32 %t, 1000", 77) == 1000);
    CHECK(after("add.f32 0f3F000000", 0) == std::bit_cast<std::uint32_t>(150.0F));
    CHECK(after("add.noftz.f16x2 %r2", 0) == 0x5CB058B0);  // 300 and 150.
    CHECK(after("add.noftz.bf16x2 %r3", 0) == 0x43804300); // 256 and 128, where adding more changes nothing.
}

TEST_CASE("only global memory's adders flush subnormal numbers") {
    Device device(kernel(R"(
        st.shared.u32 [cell], 0; red.shared.add.f32 [cell], 0f00000005; red.global.add.f32 [%mine], 0f00000700;
        ld.shared.u32 %r0, [cell]; red.global.add.u32 [%mine], %r0;)",
                         ".shared .u32 cell;"));
    CHECK(device.run({1}, {1})[0] == 5);
}

TEST_CASE("atomic operations of 128 bits, and on vectors") {
    Device device(kernel(R"(
        .reg .b128 %q<3>;
        mov.b64 %d0, 0x200000001; mov.b64 %d1, 0x400000003; mov.b128 %q0, {%d0, %d1}; mov.b128 %q1, {%d1, %d0};
        atom.global.cas.b128 %q2, [%in], %q0, %q1; atom.global.cas.b128 %q2, [%in], %q0, %q0;
        setp.ne.u32 %p0, %t, 0; @%p0 ret;
        mov.b128 {%d2, %d3}, %q2; st.global.v2.u64 [%out], {%d2, %d3};
        mov.f32 %f0, 1.0; mov.f32 %f1, 2.0; red.global.add.v2.f32 [%out+16], {%f0, %f1};)"));
    CHECK_WORDS(device.run({1}, {6}, {1, 2, 3, 4}), {3, 4, 1, 2, 0x3F800000, 0x40000000});
}

TEST_CASE("an atomic operation on a vector has to be aligned as a whole") {
    Device device(kernel("red.global.add.v4.f32 [%in+4], {%f0, %f0, %f0, %f0};"));
    CHECK(device.fail({1}, {1}, Words(8)).kind == Kind::misaligned);
}

TEST_CASE("a finding names the kernel, the line, the thread and the allocation") {
    Device device(kernel(R"(
        .loc 1 12 3
        .loc 2 80 1, function_name $name, inlined_at 1 12 3
        mad.wide.u32 %d0, %i, 4, %in; ld.global.u32 %r0, [%d0];)",
                         R"(.file 1 "filters.cu" .file 2 "pixels.cuh" .section .debug_str { $name: .b8 0 })"));
    const ptx::Finding finding = device.fail({2, 2}, {8, 4}, Words(107));
    CHECK(finding.kind == Kind::illegal_address);
    CHECK(finding.text() ==
          "kernel 'k' at filters.cu:12 (inlined from pixels.cuh:80), block (1, 1, 0), thread (3, 1, 0): "
          "a 4-byte read is out of bounds, at offset 428 of an allocation (428 bytes)");
}

TEST_CASE("every bad access is a fault") {
    const auto text = [](const std::string& body, Kind kind = Kind::illegal_address) {
        const ptx::Finding finding =
            Device(kernel(".local .align 4 .b8 own[10]; mov.u64 %d1, own;" + body,
                          ".const .u32 fixed; .global .align 4 .b8 odd[7]; .shared .u32 cells[8];"))
                .fail({1}, {32});
        CHECK(finding.kind == kind);
        return finding.text();
    };
    CHECK_CONTAINS(text("ld.global.u32 %r0, [odd+4];"), "out of bounds, at offset 4 of the variable 'odd' (7 bytes)");
    CHECK_CONTAINS(text("st.global.u8 [%in+-1], 0;"), "a 1-byte write is out of bounds, at offset -1 of an allocation");
    CHECK_CONTAINS(text("mov.u64 %d0, 0; ld.u64 %d0, [%d0];"), "an 8-byte read is at 0x0, which is in no allocation");
    CHECK_CONTAINS(text("cvta.const.u64 %d0, fixed; st.u32 [%d0], 1;"),
                   "read-only memory, at offset 0 of the variable 'fixed'");
    CHECK_CONTAINS(text("mov.u64 %d0, n; cvta.param.u64 %d0, %d0; st.u32 [%d0], 1;"),
                   "read-only memory, at offset 16 of the kernel's");
    CHECK_CONTAINS(text("ld.param.u32 %r0, [n+4];"), "at offset 20 of the kernel's parameters (20 bytes)");
    CHECK_CONTAINS(text("ld.shared.u32 %r0, [cells+-4];"), "at offset -4 of the block's shared memory (32 bytes)");
    CHECK_CONTAINS(text("cvta.shared.u64 %d0, cells; atom.add.u32 %r0, [%d0+-4096], 1;"),
                   "offset -4096 of the block's");
    CHECK_CONTAINS(text("cvta.shared.u64 %d0, cells; ld.global.u32 %r0, [%d0];"),
                   "which is not in global memory: it is a generic address of shared memory");
    CHECK_CONTAINS(text("ld.local.u32 %r0, [%in];"), "which is not in .local space: it is an allocation");
    CHECK_CONTAINS(text("cvta.local.u64 %d1, %d1; ld.local.u32 %r0, [%d1];"),
                   "it is a generic address of local memory");
    CHECK_CONTAINS(text("mov.u64 %d0, k; ld.u32 %r0, [%d0];"), "it is the address of a function");
    CHECK_CONTAINS(text("st.local.u32 [%d1+8], 1;"), "at offset 8 of the thread's local memory (10 bytes)");
    CHECK_CONTAINS(text("ld.global.v2.u32 {%r0, %r1}, [%mine];", Kind::misaligned),
                   "thread (1, 0, 0): an 8-byte read is not aligned to 8 bytes, at offset 4");
    CHECK_CONTAINS(text("ld.shared.u32 %r0, [cells+2];", Kind::misaligned), "offset 2 of the shared variable 'cells'");
    // Steps that are so long that they wrap round to where they began.
    CHECK_CONTAINS(text("cvt.u64.u32 %d0, %t; shl.b64 %d0, %d0, 63; add.u64 %d0, %d0, %in; ld.global.u32 %r0, [%d0];"),
                   "thread (1, 0, 0)");
}

// NOLINTEND(performance-inefficient-string-concatenation)
