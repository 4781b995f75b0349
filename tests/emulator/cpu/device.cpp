// The CPU device, through the public interface.
#include "support/host/host.hpp"
#include "tests/emulator/cpu/fixture.hpp"
#include "tests/harness/test.hpp"

#include <latecu/latecu.h>
#include <latecu/memory_pool.hpp>
#include <latecu/requirements.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <future>
#include <numeric>

using namespace latecu;
using test::as_atomic;
using test::eventually;
using test::Kernels;

namespace {

using Words = std::vector<unsigned>;

template <class T>
std::vector<T> download(const DeviceBuffer<T>& buffer) {
    std::vector<T> values(buffer.size());
    copy(buffer, values);
    return values;
}

} // namespace

TEST_CASE("the device is the host's processors and memory, and denies what it cannot do") {
    REQUIRE(probe().devices().size() == 1);
    const DeviceInfo& device = probe().devices().front();
    CHECK(device.multiprocessors == static_cast<int>(detail::host::cpu_allowance()));
    CHECK(device.total_memory == detail::host::memory().total);
    for (const Feature feature :
         {Feature::memory_pools, Feature::graphs, Feature::cooperative_launch, Feature::cluster_launch})
        CHECK(device.supports(feature));
    for (const Feature feature : {Feature::ipc, Feature::green_contexts, Feature::peer_access, Feature::external_memory,
                                  Feature::shareable_virtual_memory})
        CHECK_FALSE(device.supports(feature));
    CHECK_CONTAINS(device.why_not(Feature::green_contexts), "not the CPU device");
    CHECK(choose_device({.image = kernels_ptx}));
    CHECK_CONTAINS(choose_device({.image = ".version 8.7\n.target sm_120\n"}).summary, "only PTX for sm_90 or older");
}

TEST_CASE_FIXTURE(Kernels, "work starts with nobody waiting for it, however long the device has been idle") {
    PinnedBuffer<unsigned> present(cpu, 1);
    as_atomic(present[0]) = 0;
    for (unsigned launches = 1; launches <= 40; ++launches) {
        stream.launch(meet, {.grid = {1}, .block = {1}}, present.data(), 0U);
        REQUIRE(eventually([&] { return as_atomic(present[0]) == launches; }));
        std::this_thread::sleep_for(std::chrono::microseconds(launches * launches));
    }
    stream.synchronize();
}

TEST_CASE_FIXTURE(Kernels, "kernels of more streams than there are processors run at once") {
    const auto streams = static_cast<unsigned>(cpu.device().info().multiprocessors + 20);
    PinnedBuffer<unsigned> present(cpu, 1);
    as_atomic(present[0]) = 0;
    std::vector<Stream> all;
    for (unsigned i = 0; i < streams; ++i)
        all.emplace_back(cpu).launch(meet, {.grid = {1}, .block = {1}}, present.data(), streams);
    cpu.synchronize();
    CHECK(present[0] == streams);
}

TEST_CASE_FIXTURE(Kernels, "a stream goes on after the thread that waited for part of it has left") {
    PinnedBuffer<unsigned> present(cpu, 1);
    as_atomic(present[0]) = 0;
    const Event first(cpu);
    for (unsigned round = 1; round <= 200; ++round) {
        stream.launch(meet, {.grid = {1}, .block = {1}}, present.data(), 0U);
        first.record(stream);
        stream.launch(meet, {.grid = {1}, .block = {1}}, present.data(), 0U);
        first.synchronize();
        REQUIRE(eventually([&] { return as_atomic(present[0]) == 2 * round; }));
    }
    stream.synchronize();
}

TEST_CASE_FIXTURE(Kernels, "callbacks never run on a thread of the program's") {
    for (int round = 0; round < 100; ++round) {
        std::thread::id ran_on;
        stream.enqueue([&] { ran_on = std::this_thread::get_id(); });
        stream.synchronize();
        CHECK((ran_on != std::thread::id() && ran_on != std::this_thread::get_id()));
    }
}

TEST_CASE_FIXTURE(Kernels, "sixteen threads launch and copy at once") {
    std::vector<std::future<bool>> results;
    for (unsigned thread = 0; thread < 16; ++thread)
        results.push_back(std::async(std::launch::async, [&, thread] {
            const Stream own(cpu);
            Words words(std::size_t{256} << thread % 10, thread);
            for (int round = 0; round < 5; ++round) {
                DeviceBuffer<unsigned> buffer(own, words);
                own.launch(count, cover(words.size()), buffer);
                own.launch(count, cover(words.size()), buffer);
                own.copy(buffer, words);
            }
            return words == Words(words.size(), thread + 10);
        }));
    for (auto& is_right : results)
        CHECK(is_right.get());
}

TEST_CASE_FIXTURE(Kernels, "a pool gives a stream its own memory again, and another stream only once that is free") {
    const MemoryPool pool(cpu.device());
    const Stream other(cpu);
    DeviceBuffer<unsigned> results(cpu, 3 * 256);
    std::promise<void> gate;
    stream.enqueue([opened = gate.get_future()] { opened.wait(); });
    std::vector<const unsigned*> addresses;
    for (unsigned round = 0; round < 3; ++round) {
        // Each is shorter than the last, whose kernel has yet to run.
        const unsigned size = 4096 - 32 * round;
        DeviceBuffer<unsigned> buffer(stream, size, pool);
        stream.fill(buffer, 10 * round);
        stream.launch(count, cover(size, 32), buffer);
        stream.copy(buffer.subspan(size - 256), results.subspan(256 * round, 256));
        addresses.push_back(buffer.data());
    }
    CHECK(addresses == std::vector(3, addresses.front()));
    CHECK(DeviceBuffer<unsigned>(other, 4096, pool).data() != addresses.front());
    other.synchronize();
    pool.trim();
    CHECK(pool.usage().reserved_bytes != 0); // Which is how an allocator knows that waiting would help.
    gate.set_value();
    stream.synchronize();
    pool.trim();
    CHECK(pool.usage().reserved_bytes == 0);
    const Words found = download(results);
    CHECK((Words{found[0], found[256], found[767]} == Words{1, 11, 21}));
}

TEST_CASE_FIXTURE(Kernels, "uploads behind other work wait, rather than pile up") {
    const Words frame(1 << 20, 5);
    DeviceBuffer<unsigned> buffer(cpu, frame.size());
    std::atomic<int> begun = 0;
    for (int queued = 1; queued <= 12; ++queued) {
        stream.enqueue([&] {
            ++begun;
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        });
        stream.copy(frame, buffer);
        CHECK(queued - begun <= 4); // 16 MiB.
    }
    stream.synchronize();
}

TEST_CASE_FIXTURE(Kernels, "a queue does not grow without end, and events keep the host's time") {
    PinnedBuffer<unsigned> word(cpu, 1);
    as_atomic(word[0]) = 0;
    const auto before = std::chrono::steady_clock::now();
    const Event start = stream.record();
    stream.enqueue([] { std::this_thread::sleep_for(std::chrono::milliseconds(300)); });
    stream.launch(meet, {.grid = {1}, .block = {1}}, word.data(), 0U);
    const DeviceBuffer<unsigned> filled(cpu, 1);
    for (int task = 0; task < 66'000; ++task)
        stream.fill(filled, 1U);
    CHECK(as_atomic(word[0]) == 1);
    const float elapsed = stream.record().milliseconds_since(start);
    CHECK(elapsed <= std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - before).count());
}

TEST_CASE_FIXTURE(Kernels, "a copy that is cut into parts is whole, also onto itself") {
    Words words((3 << 18) + 5);
    std::iota(words.begin(), words.end(), 0U);
    DeviceBuffer<unsigned> buffer(stream, words);
    const auto address = reinterpret_cast<sys::Deviceptr>(buffer.data());
    const ContextScope current(cpu);
    CHECK(driver().MemcpyDtoDAsync_v2(address + 4, address, 4 * (words.size() - 1), stream.native()) == sys::success);
    std::shift_right(words.begin(), words.end(), 1);
    CHECK((download(buffer) == words));
}

TEST_CASE_FIXTURE(Kernels, "the caller's rounding mode changes no result, and neither it nor its flags are changed") {
    if (!test::isolated()) // So that the device's threads start in that mode too.
        return;
    DeviceBuffer<unsigned> out(stream, 3);
    std::fesetround(FE_TOWARDZERO);
    std::feclearexcept(FE_ALL_EXCEPT);
    stream.launch(Module(cpu, kernels_ptx).kernel<unsigned*, float>("round"), {.grid = {1}, .block = {1}}, out, 1.0F);
    const Words found = download(out);
    const int mode = std::fegetround(), flags = std::fetestexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_TONEAREST);
    CHECK(mode == FE_TOWARDZERO);
    CHECK(flags == 0);
    CHECK((found == Words{0x3EAAAAAB, 1, 0x3DCCCCCD}));
}

TEST_CASE_FIXTURE(Kernels, "a bad access is a fault that says where, and leaves the process as it was") {
    if (!test::isolated())
        return;
    Words on_host(256, 7);
    stream.launch(count, cover(256), on_host.data());
    const std::string message = test::error_of([&] { stream.synchronize(); });
    CHECK_CONTAINS(message, "CUDA_ERROR_ILLEGAL_ADDRESS");
    CHECK_CONTAINS(message, "The CPU device says");
    CHECK_CONTAINS(message, "'count'");
    CHECK_CONTAINS(latecu_cpu_explanation(), "host memory");
    CHECK(on_host == Words(256, 7));
}

TEST_CASE_FIXTURE(Kernels, "memory that the host lacks is error 2, of whatever kind") {
    const std::size_t all = cpu.device().info().total_memory - (4 << 20);
    const ContextScope current(cpu);
    sys::Deviceptr address = 0;
    void* pointer = nullptr;
    CHECK(driver().MemAlloc_v2(&address, all) == sys::error_out_of_memory);
    CHECK(driver().MemAllocAsync(&address, all, stream.native()) == sys::error_out_of_memory);
    CHECK(cpu.memory_info().free > (64 << 20)); // The pool has not kept what it failed to get.
    CHECK(driver().MemAllocManaged(&address, all, sys::mem_attach_global) == sys::error_out_of_memory);
    CHECK(driver().MemAllocHost_v2(&pointer, all) == sys::error_out_of_memory);
    CHECK(download(DeviceBuffer<unsigned>(stream, Words(1 << 20, 3))) == Words(1 << 20, 3));
}
