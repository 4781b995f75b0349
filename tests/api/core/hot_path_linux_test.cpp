// The calls that a program makes all the time must not wait for the heap or for another thread. The linker's --wrap
// sends this program's own calls here, latecu's among them, and leaves the driver's alone.
#include "tests/api/suite.hpp"

#include <latecu/sim.hpp>

#include <pthread.h>

#include <array>

namespace {

struct Costs {
    int allocations = 0;
    int locks = 0;
};

constinit thread_local Costs costs;

/// What `action` costs the second time.
template <class Action>
Costs costs_of(Action action) {
    action();
    costs = {};
    action();
    return costs;
}

template <class Action>
bool is_free(Action action) {
    const Costs found = costs_of(action);
    return found.allocations == 0 && found.locks == 0;
}

} // namespace

extern "C" {

void* __real__Znwm(std::size_t size);
void* __wrap__Znwm(std::size_t size) { // operator new
    // With a static C++ runtime, its own call to malloc comes here too.
    const int before = costs.allocations;
    void* const memory = __real__Znwm(size);
    costs.allocations = before + 1;
    return memory;
}

void* __real_malloc(std::size_t size);
void* __wrap_malloc(std::size_t size) {
    ++costs.allocations;
    return __real_malloc(size);
}

int __real_pthread_mutex_lock(pthread_mutex_t* mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
    ++costs.locks;
    return __real_pthread_mutex_lock(mutex);
}
}

GPU_TEST("a query, a record or a launch switches context only for a driver that insists" * test::simulator) {
    const Event event(gpu);
    const auto nothing = test::basic_kernels(gpu).kernel<>("nothing");
    const auto pushes_for = [](auto action) {
        const std::uint64_t before = sim::call_count("cuCtxPushCurrent");
        action();
        return sim::call_count("cuCtxPushCurrent") - before;
    };
    sim::fail("cuStreamQuery", sys::error_invalid_context, {.times = 1});
    CHECK(pushes_for([&] { CHECK(stream.query()); }) == 1);
    sim::fail("cuEventRecord", sys::error_invalid_handle, {.times = 1});
    CHECK(pushes_for([&] { event.record(stream); }) == 1);
    sim::fail("cuLaunchKernel", sys::error_context_is_destroyed, {.times = 1});
    CHECK(pushes_for([&] { stream.launch(nothing, {1, 1}); }) == 1);
    CHECK(pushes_for([&] { StreamRef::legacy(gpu).query(); }) == 1);

    const ContextScope current(gpu);
    const std::uint64_t before = sim::call_count();
    stream.query();
    event.record(stream);
    stream.launch(nothing, {1, 1});
    CHECK(sim::call_count() == before + 3);
}

// The CPU device is part of this program, so its own locks and heap would be counted.
GPU_TEST("queries, records and launches neither allocate nor lock, and a stream allocation takes one block of heap" *
         test::any_gpu) {
    REQUIRE(costs_of([&] { Event(gpu).reset(); }).allocations == 1);
    REQUIRE(costs_of([&] { ContextRef::from_native(gpu.native()); }).locks != 0);

    const Event event(gpu);
    const auto store = test::basic_kernels(gpu).kernel<int*>("store");
    const DeviceBuffer<int> flag(stream, {0});
    const auto check_all = [&] {
        CHECK(is_free([&] { stream.query(); }));
        CHECK(is_free([&] { event.record(stream); }));
        CHECK(is_free([&] { stream.launch(store, {1, 1}, flag); }));

        // Many live at once, as no cache of a few could serve them.
        std::array<DeviceBuffer<int>, 100> buffers;
        const auto allocate_all = [&] {
            for (DeviceBuffer<int>& buffer : buffers)
                buffer = DeviceBuffer<int>(stream, 1024);
            buffers = {};
            stream.synchronize();
        };
        const Costs cost = costs_of(allocate_all);
        CHECK(cost.allocations == std::ssize(buffers));
        CHECK(cost.locks == 0);
    };
    check_all();
    const ContextScope current(gpu);
    check_all();
    CHECK(test::download(flag) == std::vector{1});
}
