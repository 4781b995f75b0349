// How the runtime starts, or says why it cannot.
#include "tests/harness/test.hpp"
#include "tests/runtime/program.hpp"

#include <latecu/latecu.h>
#include <latecu/probe.hpp>

namespace test {
namespace {

/// The variables for a process that has no CPU device to fall back on.
Environment with_driver(const std::string& path) {
    return {{"LATECU_DRIVER", path}, {"LATECU_CPU", "0"}};
}

std::string simulator(const std::string& version) {
    return beside_program("../sim/" + version + "/" SIMULATOR_NAME);
}

void check_every_call_fails(cudaError_t code, const char* status) {
    const Unit unit;
    int count = 1;
    CHECK(cudaGetDeviceCount(&count) == code);
    CHECK(count == 0);
    CHECK(unit.launch(nullptr) == code);
    CHECK(cudaFree(nullptr) == code);

    const latecu_report report = latecu_probe();
    CHECK_FALSE(report.ready);
    CHECK(report.status == std::string(status));
    CHECK(report.summary == latecu::probe().summary());
    CHECK(report.advice == latecu::probe().advice());
}

} // namespace

TEST_CASE("registering kernels touches no driver") {
    if (!isolated())
        return;
    Unit{}.unregister();
    const Unit unit;
    CHECK(cudaGetErrorName(cudaErrorNoDevice) == std::string("cudaErrorNoDevice"));
    // This is refused once the driver has been looked for.
    CHECK(latecu::configure_driver({}));
}

TEST_CASE("with no driver, calls fail as NVIDIA's do, and C can ask why") {
    if (isolated(with_driver(beside_program("no-such-driver"))))
        check_every_call_fails(cudaErrorInsufficientDriver, "no_driver");
}

TEST_CASE("LATECU_DISABLE looks like a machine with no GPU") {
    if (isolated({{"LATECU_DISABLE", "1"}, {"LATECU_CPU", "0"}}))
        check_every_call_fails(cudaErrorNoDevice, "disabled");
}

TEST_CASE("a driver from before CUDA 12 is insufficient") {
    if (isolated(with_driver(simulator("11.4"))))
        CHECK(cudaFree(nullptr) == cudaErrorInsufficientDriver);
}

TEST_CASE("a driver for CUDA 12.0 runs kernels, and says which calls need a newer one") {
    if (!isolated(with_driver(simulator("12.0"))))
        return;
    const Unit unit;
    CHECK(launch_and_read(unit) == 1);
    size_t count = 0;
    CHECK(cudaFuncGetParamCount(&unit.stub, &count) == cudaErrorCallRequiresNewerDriver);
    CHECK(latecu_probe().ready);
}

TEST_CASE("every code has a name and a meaning, also with no driver") {
    if (!isolated(with_driver(beside_program("no-such-driver"))))
        return;
    int known = 0;
    for (int number = -1; number <= 10'000; ++number) {
        const auto code = static_cast<cudaError_t>(number);
        const std::string name = cudaGetErrorName(code), meaning = cudaGetErrorString(code);
        if (name.starts_with("cuda") && ++known != 0)
            CHECK_MESSAGE((meaning != name && !meaning.empty()), name);
    }
    CHECK(known > 130);
}

TEST_CASE("an unsupported function says so") {
    CHECK(cudaVDPAUSetVDPAUDevice(0, 0, nullptr) == cudaErrorNotSupported);
    CHECK(cudaGetLastError() == cudaErrorNotSupported);
}

#ifdef __linux__
namespace {

/// The search finds the simulator as it would a GPU's driver, which leaves the CPU device as a fallback.
Environment with_old_gpu() {
    return {{"LD_LIBRARY_PATH", beside_program("../sim/12.0")}, {"LATECU_DRIVER", {}}, {"LATECU_CPU", {}}};
}

} // namespace

TEST_CASE("kernels that the GPU cannot run go to the CPU device") {
    if (!isolated(with_old_gpu()))
        return;
    CHECK(launch_and_read(Unit("8.5")) == 1);
    CHECK(latecu::probe().is_cpu());
    CHECK(latecu::probe().gpu_status() == latecu::ProbeStatus::unsuitable_gpu);
}

TEST_CASE("one unit that the GPU can run keeps it, and only the other's launches fail") {
    if (!isolated(with_old_gpu()))
        return;
    const Unit too_new("8.5"), suitable("8.0");
    CHECK(too_new.launch(Word().address) == cudaErrorUnsupportedPtxVersion);
    CHECK(launch_and_read(suitable) == 1);
    CHECK_FALSE(latecu::probe().is_cpu());
}
#endif

} // namespace test
