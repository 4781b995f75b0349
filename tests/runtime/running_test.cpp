// The runtime at work: units that come and go, threads, several devices, and the wrappers beside it.
#include "support/host/host.hpp"
#include "tests/harness/test.hpp"
#include "tests/runtime/program.hpp"

#include <latecu/latecu.hpp>
#include <latecu/sim.hpp>
#include <latecu/staging.hpp>

#include <future>
#include <latch>
#include <numeric>

namespace test {
namespace {

const Needs simulator{"the simulator", latecu::sim::active};
const Needs two_processors{"two processors", [] { return latecu::detail::host::cpu_allowance() > 1; }};

int current_device() {
    int device = -1;
    CHECK(cudaGetDevice(&device) == cudaSuccess);
    return device;
}

int device_of(const Word& word) {
    cudaPointerAttributes attributes{};
    CHECK(cudaPointerGetAttributes(&attributes, word.address) == cudaSuccess);
    return attributes.device;
}

template <class Work>
auto on_new_thread(Work work) {
    return std::async(std::launch::async, work);
}

std::uint64_t loads_when_one_of_two_units_is_used() {
    const Unit used, unused;
    CHECK(launch_and_read(used) == 1);
    return latecu::sim::call_count("cuLibraryLoadData");
}

} // namespace

TEST_CASE("a unit is loaded once, at its first use, and unloaded when it is unregistered" * simulator) {
    const Word word;
    const std::uint64_t loads = latecu::sim::call_count("cuLibraryLoadData");
    const auto before = latecu::sim::leaks();
    Unit unit;
    CHECK(latecu::sim::call_count("cuLibraryLoadData") == loads);
    CHECK(unit.launch(word.address) == cudaSuccess);
    CHECK(unit.launch(word.address) == cudaSuccess);
    CHECK(latecu::sim::call_count("cuLibraryLoadData") == loads + 1);
    CHECK(word.read() == 2);
    unit.unregister();
    CHECK(latecu::sim::leaks() == before);
}

TEST_CASE("a unit that has been unregistered fails cleanly") {
    const Word word;
    Unit unit;
    CHECK(unit.launch(word.address) == cudaSuccess);
    unit.unregister();
    CHECK(unit.set_addend(2) == cudaErrorInvalidSymbol);
    CHECK(unit.launch(word.address) != cudaSuccess);
    CHECK(word.read() == 1);
}

TEST_CASE("a load that fails is tried again" * simulator) {
    const Unit unit;
    const Word word;
    latecu::sim::fail("cuLibraryLoadData", latecu::sys::error_out_of_memory);
    CHECK(unit.launch(word.address) == cudaErrorMemoryAllocation);
    latecu::sim::clear_failures();
    CHECK(launch_and_read(unit) == 1);
}

TEST_CASE("sixteen threads start the runtime together, each with a last error of its own") {
    if (!isolated())
        return;
    constexpr int count = 16, launches = 20;
    const Unit shared;
    std::latch start(count);
    std::vector<std::future<int>> threads;
    threads.reserve(count);
    for (int index = 0; index < count; ++index)
        threads.push_back(on_new_thread([&, index] {
            start.arrive_and_wait();
            const Word word;
            cudaStream_t stream = nullptr;
            int wrong = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
            for (int launch = 0; launch < launches; ++launch) {
                if (index % 2 == 0)
                    cudaSetDevice(-1);
                wrong += shared.launch(word.address, stream) != (index % 2 == 0 ? cudaErrorInvalidDevice : cudaSuccess);
            }
            wrong += cudaStreamDestroy(stream);
            return wrong == 0 ? word.read() : -1;
        }));
    for (std::future<int>& thread : threads)
        CHECK(thread.get() == launches);
}

TEST_CASE("units come and go on several threads") {
    const auto use_units = [] {
        int sum = 0;
        for (int round = 0; round < 20; ++round)
            sum += launch_and_read(Unit());
        return sum;
    };
    auto other = on_new_thread(use_units);
    CHECK(use_units() == 20);
    CHECK(other.get() == 20);
}

TEST_CASE("the first use of a unit loads no other" * simulator) {
    if (isolated({{"CUDA_MODULE_LOADING", {}}}))
        CHECK(loads_when_one_of_two_units_is_used() == 1);
}

TEST_CASE("under eager loading, the first use of a unit loads them all" * simulator) {
    if (isolated({{"CUDA_MODULE_LOADING", "EAGER"}}))
        CHECK(loads_when_one_of_two_units_is_used() == 2);
}

TEST_CASE("each thread has a device, and each device its own variables and reset" * simulator) {
    if (!isolated({{"LATECU_SIM_DEVICES", "2"}}))
        return;
    const Unit unit;
    const Word on_first;
    CHECK(unit.set_addend(10) == cudaSuccess);
    CHECK(unit.launch(on_first.address) == cudaSuccess);

    REQUIRE(cudaSetDevice(1) == cudaSuccess);
    CHECK(on_new_thread(current_device).get() == 0);
    CHECK(launch_and_read(unit) == 1);
    CHECK(unit.set_addend(20) == cudaSuccess);
    CHECK(cudaDeviceReset() == cudaSuccess);
    CHECK(current_device() == 1);
    CHECK(launch_and_read(unit) == 1);

    const Word on_second;
    CHECK(device_of(on_first) == 0);
    CHECK(device_of(on_second) == 1);
    CHECK(cudaMemcpyPeer(on_second.address, 1, on_first.address, 0, sizeof(int)) == cudaSuccess);
    CHECK(on_second.read() == 10);
    CHECK(cudaDeviceEnablePeerAccess(0, 0) == cudaSuccess);
    CHECK(cudaDeviceEnablePeerAccess(0, 0) == cudaErrorPeerAccessAlreadyEnabled);
    CHECK(cudaDeviceDisablePeerAccess(0) == cudaSuccess);
    CHECK(cudaDeviceDisablePeerAccess(0) == cudaErrorPeerAccessNotEnabled);
    CHECK(latecu::sim::primary_context_holds(1) == 1);

    const auto with_preference = [] {
        int order[] = {1, 0};
        CHECK(cudaSetValidDevices(order, 2) == cudaSuccess);
        return device_of(Word());
    };
    CHECK(on_new_thread(with_preference).get() == 1);
}

#ifndef _WIN32
TEST_CASE("a device's properties need no call that the driver refuses" * simulator) {
    cudaDeviceProp properties{};
    CHECK(cudaGetDeviceProperties(&properties, 0) == cudaSuccess);
    CHECK(properties.warpSize == 32);
    CHECK(latecu::sim::call_count("cuDeviceGetLuid") == 0);
}
#endif

TEST_CASE("only the simulator refuses a copy within the device that names the wrong direction") {
    const Word from, to;
    CHECK(Unit().launch(from.address) == cudaSuccess);
    const bool is_strict = latecu::sim::active();
    CHECK(cudaMemcpy(to.address, from.address, sizeof(int), cudaMemcpyHostToDevice) ==
          (is_strict ? cudaErrorInvalidValue : cudaSuccess));
    cudaGetLastError();
    CHECK(to.read() == (is_strict ? 0 : 1));
}

TEST_CASE("the wrappers take the runtime's streams and pointers, and it takes theirs") {
    const Unit unit;
    const Word word;
    const latecu::Context gpu;
    cudaStream_t native = nullptr;
    REQUIRE(cudaStreamCreateWithFlags(&native, cudaStreamNonBlocking) == cudaSuccess);
    latecu::StreamRef::from_native(native).fill(latecu::DeviceSpan<int>::from_native(gpu, word.address, 1), 40);
    CHECK(unit.launch(word.address, native) == cudaSuccess);
    CHECK(word.read() == 41);
    CHECK(cudaStreamDestroy(native) == cudaSuccess);

    const latecu::Stream stream(gpu);
    std::vector<int> host{7};
    const latecu::DeviceBuffer<int> buffer(stream, host);
    CHECK(unit.launch(buffer.data(), stream.native()) == cudaSuccess);
    stream.copy(buffer, host);
    CHECK(host[0] == 8);
}

TEST_CASE("a large pageable copy is staged, in its stream's order, also after a reset" * simulator * two_processors) {
    if (!isolated())
        return;
    const Unit unit;
    std::vector<int> sent(4 << 20), received(sent.size());
    const size_t bytes = sent.size() * sizeof(int);
    for (const int first : {100, 200}) {
        std::iota(sent.begin(), sent.end(), first);
        void* device = nullptr;
        cudaStream_t stream = nullptr;
        REQUIRE(cudaMalloc(&device, bytes) == cudaSuccess);
        REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamDefault) == cudaSuccess);
        // The first copies go to the driver, until staging has been found worth setting up.
        for (int copy = 0; copy < 5; ++copy)
            CHECK(cudaMemcpy(device, received.data(), bytes, cudaMemcpyHostToDevice) == cudaSuccess);
        const size_t staged_before = latecu::staging_usage().copies;
        // A blocking copy must wait for the other stream's launch.
        CHECK(unit.launch(static_cast<int*>(device), stream) == cudaSuccess);
        CHECK(cudaMemcpy(device, sent.data(), bytes, cudaMemcpyHostToDevice) == cudaSuccess);
        CHECK(unit.launch(static_cast<int*>(device), stream) == cudaSuccess);
        CHECK(cudaMemcpyAsync(received.data(), device, bytes, cudaMemcpyDefault, stream) == cudaSuccess);
        ++sent[0];
        CHECK((received == sent));
        CHECK(latecu::staging_usage().copies == staged_before + 2);
        CHECK(cudaDeviceReset() == cudaSuccess);
    }
}

} // namespace test
