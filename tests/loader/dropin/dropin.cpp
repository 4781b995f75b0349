// The driver's drop-in: every export reaches the driver with its arguments, or fails as designed.
#include "tests/harness/test.hpp"

#include <cuda.h>
#include <latecu/driver.hpp>
#include <latecu/latecu.h>

#include <algorithm>
#include <atomic>
#include <sstream>
#include <thread>

namespace {

#define LATECU_ENTRY(...) 0,
constexpr char one_for_each_export[] = {
#include "tests/loader/dropin/every_export.inc"
};

const std::string recording_driver = "../dropin/" RECORDING_DRIVER;
const std::string minimal_driver = "../dropin/" MINIMAL_DRIVER;

// The exports as this platform builds them, and as a platform without assembly for them does.
constexpr const char* callers[] = {CALLER, PORTABLE_CALLER};

struct Call {
    std::string name;
    int result = 0;
    int digest = 0;
};

struct Calls {
    std::vector<Call> all;
    bool reached_init = false;
};

Calls run_caller(const char* caller, const std::string& driver, const char* only = nullptr) {
    std::vector<std::string> command{test::beside_program(caller)};
    if (only)
        command.emplace_back(only);
    const auto child = test::run(command, {{"LATECU_DRIVER", test::beside_program(driver)}});
    REQUIRE_MESSAGE(child.exit_code == 0, child.err);

    Calls calls{.reached_init = child.err.find("cuInit was called") != std::string::npos};
    std::istringstream lines(child.out);
    for (Call call; lines >> call.name >> call.result >> call.digest;)
        calls.all.push_back(call);
    REQUIRE(calls.all.size() == (only ? 1 : sizeof one_for_each_export));
    return calls;
}

/// The exports whose result was not the usual one, with their results.
std::map<std::string, int> exceptions_to(int usual, const Calls& calls) {
    std::map<std::string, int> exceptions;
    for (const Call& call : calls.all) {
        if (call.result != usual)
            exceptions[call.name] = call.result;
    }
    return exceptions;
}

} // namespace

TEST_CASE("every export reaches the function of its name with its arguments intact") {
    for (const char* caller : callers) {
        const Calls calls = run_caller(caller, recording_driver);
        for (const Call& call : calls.all)
            CHECK_MESSAGE(call.result == call.digest, call.name);
        CHECK(calls.reached_init);
    }
}

TEST_CASE("any export can be the first call, which does not start the driver") {
    // Arguments on the stack, in floating-point registers, in large and small structs; and a 32-bit export.
    for (const char* name : {"cuLaunchKernel", "cuTensorMapEncodeIm2col", "cuTexRefSetMipmapLevelClamp",
                             "cuIpcOpenMemHandle_v2", "cuMemPrefetchAsync_v2_ptsz", "cuMemsetD2D8"}) {
        const Calls calls = run_caller(CALLER, recording_driver, name);
        CHECK_MESSAGE(calls.all[0].result == calls.all[0].digest, calls.all[0].name);
        CHECK_FALSE(calls.reached_init);
    }
}

TEST_CASE("exports that the driver lacks are not supported") {
    const std::map<std::string, int> present{{"cuDeviceGetCount", 0}, {"cuDriverGetVersion", 0}, {"cuInit", 0}};
    for (const char* caller : callers)
        CHECK(exceptions_to(CUDA_ERROR_NOT_SUPPORTED, run_caller(caller, minimal_driver)) == present);
}

TEST_CASE("with no driver the exports are not initialised") {
    // The made-up error code has no name.
    const std::map<std::string, int> answering{{"cuInit", CUDA_ERROR_NO_DEVICE},
                                               {"cuDriverGetVersion", CUDA_SUCCESS},
                                               {"cuGetErrorName", CUDA_ERROR_INVALID_VALUE},
                                               {"cuGetErrorString", CUDA_ERROR_INVALID_VALUE}};
    for (const char* caller : callers)
        CHECK(exceptions_to(CUDA_ERROR_NOT_INITIALIZED, run_caller(caller, "absent")) == answering);
}

TEST_CASE("with no driver a program gets a status, error texts and null outputs") {
    if (!test::isolated())
        return;
    REQUIRE(latecu::configure_driver({.path = test::beside_program("absent")}));

    const char* text = nullptr;
    REQUIRE(cuGetErrorName(cuInit(0), &text) == CUDA_SUCCESS);
    CHECK(std::string(text) == "CUDA_ERROR_NO_DEVICE");
    REQUIRE(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text) == CUDA_SUCCESS);
    CHECK_CONTAINS(text, "memory");

    int version = -1;
    CHECK(cuDriverGetVersion(&version) == CUDA_SUCCESS);
    CHECK(version == 0);
    void* function = &version;
    CHECK(cuGetProcAddress("cuInit", &function, CUDA_VERSION, 0, nullptr) == CUDA_ERROR_NOT_INITIALIZED);
    CHECK(function == nullptr);

    CHECK(latecu_load_status() == LATECU_STATUS_NO_DRIVER);
    CHECK(std::string(latecu_status_name(latecu_load_status())) == "no_driver");
    CHECK(std::string(latecu_driver_path()).empty());
}

TEST_CASE("a file that is no driver has a status of its own") {
    if (!test::isolated())
        return;
    const test::TempDir folder;
    REQUIRE(latecu::configure_driver({.path = folder.write("libcuda.so.1", "")}));
    CHECK(latecu_load_status() == LATECU_STATUS_UNUSABLE_LIBRARY);
}

TEST_CASE("the drop-in and the library share one table") {
    if (!test::isolated())
        return;
    REQUIRE(latecu::configure_driver({.path = test::beside_program(minimal_driver)}));
    CHECK(cuCtxSynchronize() == CUDA_ERROR_NOT_SUPPORTED);
    CHECK_FALSE(latecu::configure_driver({.disable = true}));
    CHECK(latecu_load_status() == LATECU_STATUS_READY);
    CHECK_CONTAINS(latecu_driver_path(), MINIMAL_DRIVER);

    // This is what tracing does.
    const_cast<latecu::Driver&>(latecu::driver()).CtxSynchronize = [] { return latecu::sys::error_timeout; };
    CHECK(cuCtxSynchronize() == CUDA_ERROR_TIMEOUT);
}

TEST_CASE("64 threads can make the first call at once") {
    if (!test::isolated())
        return;
    REQUIRE(latecu::configure_driver({.path = test::beside_program(minimal_driver)}));
    std::vector<int> versions(64);
    std::atomic<std::size_t> waiting = versions.size();
    std::vector<std::thread> threads;
    threads.reserve(versions.size());
    for (int& version : versions) {
        threads.emplace_back([&] {
            for (--waiting; waiting > 0;)
                std::this_thread::yield();
            cuDriverGetVersion(&version);
        });
    }
    for (std::thread& thread : threads)
        thread.join();
    CHECK(std::count(versions.begin(), versions.end(), 11040) == 64);
}
