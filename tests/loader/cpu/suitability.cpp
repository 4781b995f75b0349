// A GPU that works, but can run none of a program's kernels or lacks what the program needs.
#include "tests/loader/machine.hpp"

using test::fake;
using test::SubjectOutput;
using test::system_folder;

namespace {

struct WithCpu : test::Machine {
    WithCpu() { link_cpu_device(); }
};

/// The subject's step that registers an image of PTX.
std::string kernels(const std::string& version, int architecture) {
    return "kernels=.version " + version + "\n.target sm_" + std::to_string(architecture) + "\n";
}

void check_unsuitable(const SubjectOutput& seen, bool is_on_cpu, const char* why) {
    CHECK(seen["status"] == (is_on_cpu ? "ready" : "unsuitable_gpu"));
    CHECK(seen["cpu"] == (is_on_cpu ? "1" : "0"));
    CHECK(seen["devices"] == (is_on_cpu ? "1" : "0"));
    CHECK(seen["gpu status"] == "unsuitable_gpu");
    CHECK_CONTAINS(seen["summary"], why);
    CHECK_FALSE(seen["advice"].empty());
}

void check_on_gpu(const SubjectOutput& seen) {
    CHECK(seen["status"] == "ready");
    CHECK(seen["cpu"] == "0");
}

const test::Needs compiled_kernels{"clang, to compile kernels", [] { return HAS_CLANG != 0; }};

} // namespace

TEST_CASE_FIXTURE(WithCpu, "a driver or a GPU that is too old for every kernel leads to the CPU device") {
    install(system_folder, fake({.version = 12000, .architectures = {75}}));
    check_unsuitable(run({kernels("9.0", 75), "probe"}), true,
                     "needs a driver for CUDA 13.0 on this GPU, and this one is for CUDA 12.0");
    check_unsuitable(run({kernels("7.0", 80), "probe"}), true, "PTX 7.0 for sm_80; this GPU is sm_75");
    check_unsuitable(run({kernels("9.0", 75), kernels("7.0", 80), "probe"}), true, "needs a driver for CUDA 13.0");
    CHECK(run({kernels("9.0", 75), "race"})["agreed"] == "64");
}

TEST_CASE_FIXTURE(WithCpu, "one image that runs keeps the GPU") {
    install(system_folder, fake({.version = 12000, .architectures = {75}}));
    const SubjectOutput seen = run({kernels("9.0", 75), kernels("8.0", 75), kernels("7.0", 80), "probe"});
    check_on_gpu(seen);
    CHECK(seen["advice"] == "");
}

TEST_CASE_FIXTURE(WithCpu, "images that are damaged, unloaded or late have no say in the choice") {
    install(system_folder, fake({.version = 12000, .architectures = {75}}));
    check_on_gpu(run({"kernels=damaged", "probe"}));
    check_on_gpu(run({kernels("9.0", 75), "unload-kernels", "probe"}));
    check_on_gpu(run({"load", kernels("9.0", 75), "probe"}));
    check_unsuitable(run({kernels("8.0", 75), kernels("9.0", 75), "unload-kernels", "probe"}), true, "CUDA 13.0");
}

TEST_CASE_FIXTURE(WithCpu, "one suitable GPU of several is enough, and the advice names it") {
    install(system_folder, fake({.device_count = 2, .architectures = {61, 86}}));
    const SubjectOutput seen = run({kernels("7.0", 80), "probe"});
    check_on_gpu(seen);
    CHECK(seen["devices"] == "2");
    CHECK_CONTAINS(seen["advice"], "this GPU is sm_61");
    CHECK_CONTAINS(seen["advice"], "Device 1 does");
    check_unsuitable(run({kernels("7.8", 90), "probe"}), true, "sm_61). Device 1: ");
}

TEST_CASE_FIXTURE(WithCpu, "the same GPU must meet the requirements and run the kernels") {
    install(system_folder, fake({.device_count = 2, .architectures = {90, 100}}));
    const std::string only_for_90 = "kernels=.version 8.0\n.target sm_90a\n";
    check_on_gpu(run({only_for_90, "probe"}));
    check_on_gpu(run({"require=cc>=10.0", "probe"}));
    check_unsuitable(run({only_for_90, "require=cc>=10.0", "probe"}), true, "needs compute capability 10.0, has 9.0");
}

TEST_CASE_FIXTURE(WithCpu, "kernels do not overrule a named driver, or a ban on the CPU device") {
    const std::string old = install(system_folder, fake({.version = 12000, .architectures = {75}}));
    check_on_gpu(run({kernels("9.0", 75), "configure=" + old, "probe"}));
    check_on_gpu(run({kernels("9.0", 75), "cpu=never", "probe"}));
}

TEST_CASE("requirements that no GPU meets give the CPU device, or without it a report that says why") {
    const std::pair<std::string, const char*> needs[] = {{"require=cuda>=12.4", "needs a driver for CUDA 12.4"},
                                                         {"require=cc>=8.0", "compute capability 8.0, has 7.5"},
                                                         {"require=memory_pools", "memory_pools needs"},
                                                         {"require=free_memory>=1GiB", "of free memory"},
                                                         {"require-image=.version 9.0\n.target sm_75\n", "CUDA 13.0"}};
    test::Machine machine;
    machine.install(system_folder, fake({.version = 12000, .architectures = {75}}));
    for (const bool has_cpu : {false, true}) {
        if (has_cpu)
            machine.link_cpu_device();
        for (const auto& [step, why] : needs)
            check_unsuitable(machine.run({step, "probe"}), has_cpu, why);
        check_on_gpu(machine.run({"require=cuda>=12.0, cc>=7.5", "probe"}));
        check_on_gpu(machine.run({"require=cc>=8.0", "require=cc>=7.0", "probe"}));
        check_on_gpu(machine.run({"require=cc>=8.0", "configure=", "probe"}));
        const SubjectOutput too_late = machine.run({"load", "require=cc>=8.0", "probe"});
        CHECK(too_late["configured"] == "0");
        check_on_gpu(too_late);
    }
    machine.environment["LATECU_CPU"] = "never";
    check_unsuitable(machine.run({"require=cc>=8.0", "probe"}), false, "has 7.5");
}

TEST_CASE_FIXTURE(test::Machine, "a static library's kernels count with no code, even before main" * compiled_kernels) {
    use_subject("latecu-loader-subject-early");
    environment["SUBJECT_ROOT"] = *this / ".";
    install(system_folder, fake({.architectures = {80}}));
    CHECK(run()["cpu"] == "0");
    install(system_folder, fake({.architectures = {75}}));
    const SubjectOutput seen = run();
    CHECK(seen["answer"] == "42");
    CHECK_CONTAINS(seen["summary"], "PTX 7.0 for sm_80 and PTX 7.1 for sm_86; this GPU is sm_75");
}
