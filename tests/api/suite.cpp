// The fixtures and helpers that suite.hpp declares.
#include "tests/api/suite.hpp"

#include "basic_ptx.h"

#include <latecu/sim.hpp>

#include <future>
#include <mutex>
#include <thread>

namespace test {
namespace {

// A run that is meant for a GPU must not pass without one.
const bool cpu_only_when_asked = std::getenv("LATECU_CPU") != nullptr || configure_driver({.cpu = CpuUse::never});

std::mutex reports_mutex;
std::vector<std::string> reports;

void keep_report(const Error& error) {
    const std::scoped_lock lock(reports_mutex);
    reports.emplace_back(error.what());
}

} // namespace

constinit const Needs simulator{"the simulator", [] { return sim::active(); }};
constinit const Needs real_gpu{"a real GPU", [] { return !sim::active() && !driver().is_cpu(); }};
constinit const Needs any_gpu{"a GPU or the simulator", [] { return !driver().is_cpu(); }};
constinit const Needs two_devices{"two devices", [] { return Device::count() >= 2; }};

Clean::Clean() {
    set_error_handler(keep_report);
}

Clean::~Clean() {
    if (sim::active()) {
        sim::clear_failures();
        for (const Device device : Device::all()) {
            release_primary_context(device);
            CHECK(sim::primary_context_holds(device.ordinal()) == 0);
        }
        for (const sim::Leak& leak : sim::leaks())
            FAIL_CHECK("leaked what came from " << leak.function);
    }
    CHECK_FALSE(ContextRef::current());
    for (const std::string& report : take_reports())
        FAIL_CHECK("the error handler heard: " << report);
}

std::vector<std::string> Clean::take_reports() {
    const std::scoped_lock lock(reports_mutex);
    return std::exchange(reports, {});
}

struct Gate::State {
    std::promise<void> opened;
};

Gate::Gate(StreamRef stream) : state_(new State) {
    stream.enqueue([opened = state_->opened.get_future()] { opened.wait(); });
}

Gate::~Gate() {
    open();
}

void Gate::open() {
    delete std::exchange(state_, nullptr); // A broken promise wakes the waiter as well as a kept one.
}

void delay(StreamRef stream) {
    stream.enqueue([] { std::this_thread::sleep_for(std::chrono::milliseconds(10)); });
}

Module basic_kernels(ContextRef context) {
    return {context, basic_ptx};
}

ScaleKernel scale_kernel(ContextRef context) {
    return basic_kernels(context).kernel<const int*, int*, int, std::size_t>("scale");
}

} // namespace test
