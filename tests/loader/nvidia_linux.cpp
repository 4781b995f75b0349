// The search against NVIDIA's own stub and drivers, which load without a GPU.
#include "tests/loader/machine.hpp"

#include <glob.h>
#include <unistd.h>

using namespace test;

namespace {

/// The first match of a pattern under LATECU_NVIDIA_DIR, or nothing.
std::string find_nvidia(const std::string& pattern) {
    const char* folder = std::getenv("LATECU_NVIDIA_DIR");
    glob_t found{};
    std::string path;
    if (folder && *folder && glob((folder + ('/' + pattern)).c_str(), 0, nullptr, &found) == 0)
        path = found.gl_pathv[0];
    globfree(&found);
    return path;
}

std::string stub() {
    return find_nvidia("cuda-driver-dev_linux-64-*/targets/*/lib/stubs/libcuda.so");
}

std::string folder_575() {
    return find_nvidia("cuda-compat-impl-575.57.08/cuda-compat");
}

std::string folder_595() {
    return find_nvidia("cuda-compat-impl-595.45.04/cuda-compat");
}

bool have_packages() {
    return native.met() && !stub().empty() && !folder_575().empty() && !folder_595().empty();
}

const Needs packages{"NVIDIA's stub and drivers 575 and 595 in LATECU_NVIDIA_DIR", have_packages};
const Needs packages_and_no_gpu{"NVIDIA's drivers in LATECU_NVIDIA_DIR, and a machine with no GPU",
                                [] { return have_packages() && access("/proc/driver/nvidia", F_OK) != 0; }};

} // namespace

TEST_CASE("NVIDIA's stub is recognised, and gives way to a real driver" * packages) {
    Machine machine;
    machine.link("linked/libcuda.so.1", stub());
    machine.library_path({"linked"});
    const SubjectOutput alone = machine.run();
    CHECK(alone["status"] == "stub_library");
    CHECK_CONTAINS(alone["summary"], "~/linked/libcuda.so.1");

    machine.link("usr/lib", folder_595());
    const SubjectOutput seen = machine.run({"table", "is-loaded=" + stub()});
    CHECK(seen["version"] == "13020");
    CHECK(seen["error name"] == "CUDA_ERROR_NO_DEVICE");
    CHECK(seen["is loaded"] == "no");
    CHECK(machine.run({"preload=" + stub(), "table"})["version"] == "13020");
}

TEST_CASE("of two real drivers, the kernel module's is chosen" * packages) {
    Machine machine;
    machine.environment["LD_LIBRARY_PATH"] = folder_575() + ':' + folder_595();
    CHECK(machine.run({"table"})["version"] == "12090");
    machine.load_kernel_module("595.45.04");
    const SubjectOutput seen = machine.run({"table", "is-loaded=" + folder_595() + "/libnvidia-ptxjitcompiler.so.1",
                                            "is-loaded=" + folder_595() + "/libnvidia-nvvm.so.4",
                                            "is-loaded=" + folder_575() + "/libcuda.so.1"});
    CHECK(seen["version"] == "13020");
    CHECK(seen.all("is loaded") == std::vector<std::string>{"yes", "yes", "no"});
}

TEST_CASE("a real driver is not kept beside another" * packages) {
    Machine machine;
    machine.environment["LATECU_DRIVER"] = folder_595() + "/libcuda.so.1";
    const SubjectOutput seen = machine.run(
        {"preload=" + folder_575() + "/libcuda.so.575.57.08", "probe", "is-loaded=" + folder_595() + "/libcuda.so.1"});
    CHECK(seen.outcome(folder_595() + "/libcuda.so.1") == "conflict");
    CHECK(seen["is loaded"] == "no");
}

TEST_CASE("a real driver with no GPU gives no_device, in a forked child too" * packages_and_no_gpu) {
    Machine machine;
    machine.environment["LATECU_DRIVER"] = folder_575() + "/libcuda.so.1";
    const SubjectOutput seen = machine.run({"probe", "fork", "probe", "quit"});
    CHECK(seen.all("status") == std::vector<std::string>{"no_device", "no_device"});
    CHECK(seen["release"] == "575.57.08");
}
