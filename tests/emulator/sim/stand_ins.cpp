// Host functions that run in the place of kernels.
#include "tests/emulator/driver/fixture.hpp"

#include <numeric>

namespace {

struct Pair {
    int first, second;
};

} // namespace

SIM_TEST("a stand-in takes a list or a block of arguments, and reaches its module's variables") {
    const sys::Function apply = function(load(".const .f32 scale = 2.0; .entry apply(.param .u8 flag, .param .u64 out, "
                                              ".param .align 4 .b8 pair[8]) { trap; }"),
                                         "apply");
    const sys::Deviceptr out = word();
    sim::register_kernel<int, int*, Pair>("apply", [](const sim::Thread&, int, int*, Pair) {});
    CHECK(launch(apply, true, out, Pair{}) == sys::error_invalid_value);

    sim::register_kernel<bool, int*, Pair>("apply", [](const sim::Thread& thread, bool flag, int* sum, Pair pair) {
        *sum += (flag ? pair.first : pair.second) * static_cast<int>(*thread.global<float>("scale"));
    });
    REQUIRE(launch(apply, true, out, Pair{1, 0}) == sys::success);
    struct {
        bool flag;
        sys::Deviceptr out;
        Pair pair;
    } packed{false, out, {0, 10}};
    std::size_t size = sizeof packed;
    void* extra[] = {sys::launch_param_buffer_pointer(), &packed, sys::launch_param_buffer_size(), &size,
                     sys::launch_param_end()};
    OK(LaunchKernel(apply, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
    size = 8;
    GIVES(invalid_value, LaunchKernel(apply, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(out) == 22);

    sim::unregister_kernel("apply");
    CHECK(run(apply, 1, 1, true, out, Pair{}) == sys::error_launch_failed);
}

SIM_TEST("every thread of a grid runs once, and a block shares its memory") {
    sim::register_block_kernel<int*>("sum", [](const sim::Block& block, int* total) {
        const std::span<int> cells = block.shared<int>();
        block.for_each_thread([&](const sim::Thread& thread) {
            cells[thread.thread_index().y * 2 + thread.thread_index().x] =
                static_cast<int>(thread.y() * 6 + thread.x());
        });
        *total += std::accumulate(cells.begin(), cells.end(), 0);
    });
    const sys::Function sum = function(load(".entry sum(.param .u64 total) { ret; }"), "sum");
    sys::Deviceptr total = word();
    void* arguments[] = {&total};
    OK(LaunchCooperativeKernel(sum, 3, 2, 1, 2, 2, 1, 16, stream, arguments));
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(total) == 23 * 24 / 2);

    GIVES(invalid_value, LaunchKernel(sum, 0, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
    GIVES(invalid_value, LaunchKernel(sum, 1, 1, 1, 64, 32, 1, 0, stream, arguments, nullptr));
    GIVES(invalid_value, LaunchKernel(sum, 1, 1, 1, 1, 1, 1, 100 << 10, stream, arguments, nullptr));
    OK(FuncSetAttribute(sum, sys::func_attribute_max_dynamic_shared_size_bytes, 100 << 10));
    CHECK(make<int>(cu().OccupancyMaxActiveBlocksPerMultiprocessor, sum, 256, 0) == 8);
    CHECK(make<int>(cu().OccupancyMaxActiveBlocksPerMultiprocessor, sum, 256, 100 << 10) == 2);
    GIVES(cooperative_launch_too_large,
          LaunchCooperativeKernel(sum, 132 * 8 + 1, 1, 1, 256, 1, 1, 0, stream, arguments));
}

SIM_TEST("a host pointer or an exception is a kernel fault") {
    int on_host = 0;
    sim::register_kernel<int*>("poke", [](const sim::Thread&, int* out) { *out = 1; });
    REQUIRE(launch(function(load(".entry poke(.param .u64 out) { ret; }"), "poke"), &on_host) == sys::success);
    GIVES(illegal_address, StreamSynchronize(stream));
    CHECK_CONTAINS(sim::explanation(), "kernel poke: an argument points to pageable host memory");
    CHECK(on_host == 0);
    sim::clear_fault();

    sim::register_kernel<>("throws", [](const sim::Thread&) { throw std::runtime_error("no"); });
    REQUIRE(launch(function(load(".entry throws() { ret; }"), "throws")) == sys::success);
    GIVES(launch_failed, StreamSynchronize(stream));
}
