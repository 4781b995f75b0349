// PTX of the kind that shipped programs generate or write by hand. It needs no compiler.
#include "corpus.hpp"

#include <latecu/sim.hpp>

namespace {

using corpus::Numbers;

const test::Needs compute_90{"compute capability 9.0",
                             [] { return latecu::Context().device().compute_capability().major >= 9; }};

/// Runs kernels of one parameter, which is in %out and points to 64 words that start as zeros.
struct Fixture {
    Fixture() {
        if (latecu::sim::active())
            latecu::sim::set_checks({.races = true, .init = true});
    }

    latecu::Kernel<int*> kernel(const std::string& body, const std::string& target = "75") const {
        const std::string text = ".version 8.3\n.target sm_" + target + R"(
            .address_size 64
            .extern .func (.param .b64 block) malloc(.param .b64 size);
            .extern .func (.param .b64 block) __cuda_syscall_aligned_malloc(.param .b64 size, .param .b64 alignment);
            .extern .func free(.param .b64 block);
            .visible .entry k(.param .u64 out) {
                .reg .pred %p<4>; .reg .b32 %r<8>; .reg .b64 %d<8>, %out; ld.param.u64 %out, [out];)" +
                                 body + "ret; }";
        return latecu::Module(gpu, text).kernel<int*>("k");
    }

    Numbers first_words(std::size_t count) {
        Numbers all(64);
        stream.copy(out, all);
        stream.synchronize();
        all.resize(count);
        return all;
    }

    Numbers run(const std::string& body, const latecu::LaunchConfig& config, std::size_t count) {
        stream.launch(kernel(body), config, out);
        return first_words(count);
    }

    latecu::Context gpu;
    latecu::Stream stream{gpu};
    latecu::DeviceBuffer<int> out{stream, Numbers(64)};
};

std::string call_malloc(const std::string& result, int size) {
    return "{ .param .b64 size; .param .b64 block; st.param.b64 [size], " + std::to_string(size) +
           "; call (block), malloc, (size); ld.param.b64 " + result + ", [block]; }";
}

std::string call_free(const std::string& block) {
    return "{ .param .b64 block; st.param.b64 [block], " + block + "; call free, (block); }";
}

} // namespace

TEST_CASE_FIXTURE(Fixture, "128-bit atomics from two streams lose no update" * compute_90) {
    const auto count = kernel(R"(
        .reg .b128 %old, %new, %seen; mov.u32 %r0, 0; mov.u64 %d0, 0;
    again:
        add.u64 %d1, %d0, 1; mov.b128 %old, {%d0, %d0}; mov.b128 %new, {%d1, %d1};
        atom.global.cas.b128 %seen, [%out], %old, %new; mov.b128 {%d2, %d3}, %seen;
        setp.eq.u64 %p0, %d2, %d0; selp.u64 %d0, %d1, %d2, %p0; @%p0 add.u32 %r0, %r0, 1;
        setp.lt.u32 %p0, %r0, 20000; @%p0 bra again;)",
                              "90");
    stream.synchronize();
    latecu::Stream other(gpu);
    stream.launch(count, {.grid = 1, .block = 1}, out);
    other.launch(count, {.grid = 1, .block = 1}, out);
    other.synchronize();
    CHECK(first_words(4) == Numbers{40000, 0, 40000, 0});
}

TEST_CASE_FIXTURE(Fixture, "dynamic shared memory can be used from address 0") {
    CHECK(run("mov.b64 %d0, 0; st.shared.u32 [%d0+60], 7; ld.volatile.shared.u32 %r0, [%d0+60]; st.u32 [%out], %r0;",
              {.grid = 1, .block = 1, .shared_bytes = 64}, 1) == Numbers{7});
}

TEST_CASE_FIXTURE(Fixture, "a block's shared memory comes in units of 128 bytes" * compute_90) {
    for (const int bytes : {0, 1, 128, 129})
        CHECK(run("mov.u32 %r0, %total_smem_size; st.u32 [%out], %r0;",
                  {.grid = 1, .block = 1, .shared_bytes = static_cast<std::size_t>(bytes)},
                  1) == Numbers{(bytes + 127) / 128 * 128});
}

TEST_CASE_FIXTURE(Fixture, "a hand-written barrier over 64 blocks completes, however few cores there are") {
    CHECK(run(R"(
        mov.u32 %r0, %tid.x; setp.ne.u32 %p0, %r0, 0; @%p0 bra arrived;
        red.add.u32 [%out], 1;
    wait:
        ld.volatile.u32 %r0, [%out]; setp.lt.u32 %p0, %r0, 64; @%p0 bra wait;
    arrived:
        bar.sync 0;)",
              {.grid = 64, .block = 256}, 1) == Numbers{64});
}

TEST_CASE_FIXTURE(Fixture, "an addition to a heap block never lands in the block that takes its place") {
    const std::string body =
        call_malloc("%d0", 64) + call_malloc("%d1", 64) + "st.u32 [%d1], 0; red.add.u32 [%d1], 5;" + call_free("%d0") +
        call_free("%d1") + call_malloc("%d2", 128) +
        "st.u32 [%d2+64], 1000; membar.gl; ld.volatile.u32 %r0, [%d2+64]; st.u32 [%out], %r0;" + call_free("%d2");
    CHECK(run(body, {.grid = 1, .block = 1}, 1) == Numbers{1000});
}

TEST_CASE_FIXTURE(Fixture, "a kernel can ask the heap for an alignment") {
    const std::string body = R"(
        mov.u32 %r0, %tid.x; mov.u64 %d0, 1; shl.b64 %d0, %d0, %r0; mad.wide.u32 %out, %r0, 4, %out;
        { .param .b64 size; .param .b64 alignment; .param .b64 block;
          st.param.b64 [size], 100; st.param.b64 [alignment], %d0;
          call (block), __cuda_syscall_aligned_malloc, (size, alignment); ld.param.b64 %d1, [block]; }
        st.u8 [%d1+99], 1; rem.u64 %d2, %d1, %d0; cvt.u32.u64 %r1, %d2; add.u32 %r1, %r1, 1; st.u32 [%out], %r1;)" +
                             call_free("%d1");
    CHECK(run(body, {.grid = 1, .block = 13}, 13) == Numbers(13, 1));
}
