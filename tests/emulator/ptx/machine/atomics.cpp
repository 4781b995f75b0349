// Atomics that are wider than a host word, or narrower than the GPU's.
#include "../device.hpp"

#include <thread>

using namespace test;

namespace {

/// What cuda::atomic_ref does to add 1 to the byte at %d0. `load` reads the word around it.
std::string increment_byte(const std::string& load) {
    return "and.b64 %d1, %d0, -4; cvt.u32.u64 %r0, %d0; and.b32 %r0, %r0, 3; shl.b32 %r0, %r0, 3;" + load +
           R"( %r1, [%d1];
    again:
        bfe.u32 %r2, %r1, %r0, 8; add.u32 %r2, %r2, 1; bfi.b32 %r2, %r2, %r1, %r0, 8;
        atom.cas.b32 %r3, [%d1], %r1, %r2; setp.ne.u32 %p0, %r3, %r1; mov.u32 %r1, %r3; @%p0 bra again;)";
}

const std::string byte_n_of_in = "cvt.u64.u32 %d0, %n; add.u64 %d0, %d0, %in;";

} // namespace

TEST_CASE("128-bit atomics of two launches lose no update, and are never seen half done") {
    constexpr std::uint32_t rounds = 20000;
    Device device(kernel(R"(
        .reg .b128 %old, %new, %seen; mov.u32 %r0, 0;
    again:
        ld.relaxed.gpu.global.b128 %old, [%out]; mov.b128 {%d0, %d1}, %old; setp.ne.u64 %p0, %d0, %d1; @%p0 trap;
        add.u64 %d2, %d0, 1; mov.b128 %new, {%d2, %d2}; atom.global.cas.b128 %seen, [%out], %old, %new;
        mov.b128 {%d2, %d3}, %seen; setp.eq.u64 %p0, %d2, %d0; @%p0 add.u32 %r0, %r0, 1;
        setp.lt.u32 %p0, %r0, %n; @%p0 bra again;)"));
    const std::uint64_t out = device.make(16), arguments[] = {out, 0, rounds};
    const auto launch = [&] {
        CHECK_NOTHROW(ptx::run(device.program.kernel(0), {.parameters = std::as_bytes(std::span(arguments))}, device));
    };
    std::thread other(launch);
    launch();
    other.join();
    CHECK_WORDS(device.read(out), {2 * rounds, 0, 2 * rounds, 0});
}

TEST_CASE("an atomic reaches each byte of an allocation of any size, and no byte past it") {
    for (const char* load : {"ld.relaxed.gpu.b32", "ld.volatile.u32", "ld.u32"})
        for (std::uint32_t size = 1; size <= 8; ++size) {
            CAPTURE(size);
            Device device(kernel(byte_n_of_in + increment_byte(load)));
            device.launch = {.grid = {5}, .block = {7}};
            device.host_threads = load == std::string("ld.u32") ? 1 : 2; // A plain load would race on the host too.
            const std::uint64_t bytes = device.make(size);
            for (std::uint32_t at = 0; at < size; ++at)
                device.run("k", {0, bytes, at});
            for (std::uint32_t at = size; at < size + 4; ++at)
                CHECK_ERROR("is out of bounds", device.run("k", {0, bytes, at}));
            CHECK(device.read<std::uint8_t>(bytes) == std::vector<std::uint8_t>(size, 35));
        }
}

TEST_CASE("so it does in a variable and in shared memory, under every check") {
    const std::string count = "st.u8 [%d0], 0; bar.sync 0;" + increment_byte("ld.relaxed.cta.b32") +
                              "bar.sync 0; ld.u8 %r0, [%d0]; st.global.u32 [%mine], %r0;";
    for (const char* address : {"cvta.global.u64 %d0, flag;", "cvta.shared.u64 %d0, own;"})
        for (const bool is_checked : {false, true}) {
            Device device(kernel(address + count, ".global .u8 flag; .shared .u8 own;"));
            device.launch.checks = {.races = is_checked, .unwritten = is_checked};
            CHECK_WORDS(device.run({1}, {40}), Words(40, 40));
        }
}

TEST_CASE("an atomic load of the last byte may read the short around it") {
    Device device(kernel("ld.acquire.gpu.b16 %h0, [bytes+2]; cvt.u32.u8 %r0, %h0; st.global.u32 [%mine], %r0;",
                         ".global .align 4 .u8 bytes[3] = {1, 2, 3};"));
    CHECK_WORDS(device.run({1}, {2}), {3, 3});
}

TEST_CASE("any other access to a word that is partly outside its allocation is a fault") {
    const auto run = [](const std::string& access) {
        Device device(kernel(access));
        device.run("k", {0, device.make(6), 0});
    };
    for (const char* access : {"ld.relaxed.gpu.u32 %r0, [%in+4];", "red.or.b32 [%in+4], 0x100;",
                               "red.and.b32 [%in+4], 0xFFFF00FF;", "red.xor.b32 [%in+4], 1;"})
        CHECK_NOTHROW(run(access));
    for (const char* access :
         {"ld.u32 %r0, [%in+4];", "ld.volatile.u32 %r0, [%in+4];", "st.relaxed.gpu.u32 [%in+4], 0;",
          "red.add.u32 [%in+4], 1;", "atom.exch.b32 %r0, [%in+4], 0;", "red.and.b32 [%in+4], 0;",
          "red.or.b32 [%in+4], -1;", "ld.relaxed.gpu.u64 %d0, [%in];", "ld.relaxed.gpu.b16 %h0, [%in+6];",
          "ld.relaxed.gpu.u32 %r0, [%in+8];"})
        CHECK_ERROR("is out of bounds", run(access));
}
