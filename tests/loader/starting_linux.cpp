// Starting the driver on Linux: device nodes, limits, forks, and the driver's compiler.
#include "tests/loader/machine.hpp"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace test;
using Lines = std::vector<std::string>;

namespace {

const std::string compiler_name = "libnvidia-ptxjitcompiler.so.1";

void add_node(const Machine& machine, const std::string& name, mode_t mode) {
    REQUIRE(chmod(machine.write("dev/" + name, "").c_str(), mode) == 0);
}

/// A driver named by its path, with its own compiler beside it.
void install_with_compiler(Machine& machine) {
    machine.environment["LATECU_DRIVER"] = machine.install_release("own", "595.45.04");
    machine.install_release("own", "595.45.04", fake({.tag = "own"}, "helper"), compiler_name);
    machine.install_release("foreign", "580.65.06", fake({.tag = "foreign"}, "helper"), compiler_name);
}

} // namespace

TEST_CASE("a device node that the user may not open is named, with its group") {
    const group* record = getgrgid(getegid());
    const std::string group = record ? record->gr_name : std::to_string(getegid());
    for (const auto& [node, code] : {std::pair{"nvidiactl", 100}, {"nvidia-uvm", 999}, {"nvidia3", 304}}) {
        const Machine machine;
        machine.install("usr/lib", fake({.init_result = code}));
        add_node(machine, node, 0060); // the owner's own bits are what count for the owner
        const SubjectOutput seen = machine.run({"unprivileged", "probe"});
        CHECK(seen["status"] == "no_permission");
        CHECK_CONTAINS(seen["summary"], ("~/dev/" + std::string(node) + " (group " + group + ")").c_str());
        CHECK_CONTAINS(seen["advice"], ("usermod -aG " + group).c_str());
    }
}

TEST_CASE("the closed nodes of other jobs' GPUs are no fault") {
    const Machine machine;
    machine.install("usr/lib", fake({.init_result = 100}));
    add_node(machine, "nvidia0", 0);
    CHECK_CONTAINS(machine.run({"unprivileged", "probe"})["advice"], "check its mode");
    add_node(machine, "nvidia1", 0666);
    CHECK(machine.run({"unprivileged", "probe"})["status"] == "no_device");
}

TEST_CASE("999 gets the cure for a missing or a stale UVM node") {
    const Machine machine;
    machine.install("usr/lib", fake({.init_result = 999}));
    CHECK_CONTAINS(machine.run()["advice"], "nvidia-modprobe -u");
    add_node(machine, "nvidia-uvm", 0666);
    CHECK_CONTAINS(machine.run()["advice"], "rmmod nvidia_uvm");
}

TEST_CASE("advice follows the kind of machine") {
    const Machine machine;
    machine.load_kernel_module("580.65.06");
    CHECK_CONTAINS(machine.run()["advice"], "kernel module 580.65.06 is loaded");
    machine.write(".dockerenv", "");
    CHECK_CONTAINS(machine.run()["advice"], "--gpus all");
    add_node(machine, "dxg", 0666);
    CHECK_CONTAINS(machine.run()["advice"], "WSL");

    const Machine without_module;
    without_module.install("usr/lib", fake({.init_result = 100}));
    CHECK_CONTAINS(without_module.run()["advice"], "kernel module is not loaded");
}

TEST_CASE("2 under AddressSanitizer names that cause") {
    const Machine machine;
    machine.install("usr/lib", fake({.init_result = 2}));
    const SubjectOutput seen = machine.run({"preload=" + machine.write("libasan.so", fake({}, "helper")), "probe"});
    CHECK_CONTAINS(seen["summary"], "under AddressSanitizer");
    CHECK_CONTAINS(seen["advice"], "protect_shadow_gap=0");
}

TEST_CASE("2 under an address-space limit names that cause" * native) {
    const Machine machine;
    machine.install("usr/lib", fake({.init_result = 2}));
    const SubjectOutput seen = machine.run({"limit", "probe"});
    CHECK_CONTAINS(seen["summary"], "address-space limit of 1.0 PiB");
    CHECK_CONTAINS(seen["advice"], "ulimit -v");
}

TEST_CASE("a child forked after the probe, and its child, get `forked` without a call to the driver") {
    const Machine machine;
    machine.install("usr/lib");
    const SubjectOutput seen = machine.run({"probe", "fork", "probe", "fork", "probe"});
    CHECK(seen.all("status") == Lines{"ready", "forked", "forked"});
    CHECK(seen["devices"] == "0");
    CHECK(seen.times("marked child") == 2);
    CHECK(seen.times("fake init") == 1);
    CHECK(seen.times("fake count") == 1);
}

TEST_CASE("a forked child inherits its parent's failure, even not_ready") {
    for (const auto& [code, status] : {std::pair{100, "no_device"}, {802, "not_ready"}}) {
        const Machine machine;
        machine.install("usr/lib", fake({.init_result = code}));
        const SubjectOutput seen = machine.run({"probe", "fork", "probe"});
        CHECK(seen.all("status") == Lines{status, status});
        CHECK(seen.times("fake init") == 1);
    }
}

TEST_CASE("a child forked before cuInit can use CUDA") {
    const Machine machine;
    machine.install("usr/lib");
    const SubjectOutput seen = machine.run({"load", "fork", "probe"});
    CHECK(seen.times("child") == 1);
    CHECK(seen["status"] == "ready");
}

TEST_CASE("a child forked while another thread is loading does not wait for it") {
    Machine machine;
    machine.install("usr/lib");
    const SubjectOutput seen = machine.run({"fork-while-loading", "probe", "quit"});
    CHECK(seen["status"] == "ready");
}

TEST_CASE("when other code started the driver before the fork, its answer means `forked`") {
    const Machine machine;
    machine.install("usr/lib", fake({.init_result = 3}));
    CHECK(machine.run({"load", "fork", "probe"})["status"] == "forked");
}

TEST_CASE("a driver that other code loaded means `forked` only in a process that was forked" * native) {
    const Machine machine;
    const std::string preload = "preload=" + machine.install("resident", fake({.init_result = 3}));
    CHECK(machine.run({preload, "fork", "probe"})["status"] == "forked");
    CHECK(machine.run({preload, "probe"})["status"] == "init_failed");
}

TEST_CASE("the driver gets its own compiler when another comes first") {
    Machine machine;
    install_with_compiler(machine);
    machine.library_path({"foreign", "own"});
    CHECK(machine.run({"compile"}).times("fake compiles with own") == 1);
    CHECK(machine.run()["advice"] == "");

    // The same in a copied folder, where names have lost their release.
    machine.environment["LATECU_DRIVER"] = machine.install("copied");
    machine.write("copied/" + compiler_name, fake({.tag = "copied"}, "helper"));
    CHECK(machine.run({"compile"}).times("fake compiles with copied") == 1);
}

TEST_CASE("the driver gets its own compiler when the link beside it leads to another") {
    Machine machine;
    machine.environment["LATECU_DRIVER"] = machine.install_release("both", "595.45.04");
    machine.write("both/libnvidia-ptxjitcompiler.so.595.45.04", fake({.tag = "own"}, "helper"));
    machine.install_release("both", "580.65.06", fake({.tag = "foreign"}, "helper"), compiler_name);
    machine.library_path({"both"});
    CHECK(machine.run({"compile"}).times("fake compiles with own") == 1);
}

TEST_CASE("the driver gets its own compiler from folders that only latecu searches") {
    // A cloud layout with lib beside lib64, and the program's RUNPATH, which does not serve the driver's own requests.
    for (const std::string folder : {"usr/local/nvidia/lib64", "program/private"}) {
        Machine machine;
        machine.move_subject("program");
        machine.load_kernel_module("580.65.06");
        machine.install_release(folder, "580.65.06");
        machine.install_release(folder, "580.65.06", fake({.tag = "own"}, "helper"), compiler_name);
        machine.link("usr/local/nvidia/lib", "lib64");
        CHECK(machine.run({"compile"}).times("fake compiles with own") == 1);

        machine.install_release("compat", "575.57.08");
        machine.install_release("compat", "575.57.08", fake({.tag = "foreign"}, "helper"), compiler_name);
        machine.library_path({"compat", "usr/local/nvidia/lib64"});
        CHECK(machine.run({"compile"}).times("fake compiles with own") == 1);
    }
}

TEST_CASE("a compiler that is on no path is loaded once it may be needed") {
    Machine machine;
    install_with_compiler(machine);
    CHECK(machine.run({"load"}).times("own loaded") == 0);
    CHECK(machine.run({"probe", "compile"}).times("fake compiles with own") == 1);
    machine.load_kernel_module("580.65.06");
    CHECK(machine.run({"init", "compile"}).times("fake compiles with own") == 1);
}

TEST_CASE("a compiler in the working directory does not get there first") {
    Machine machine;
    install_with_compiler(machine);
    machine.environment["LD_LIBRARY_PATH"] = ":" + machine / "own";
    CHECK(machine.run({"chdir=" + machine / "foreign", "probe", "compile"}).times("fake compiles with own") == 1);
}

TEST_CASE("a compiler that the driver would find by itself is left until cuInit") {
    Machine machine;
    install_with_compiler(machine);
    machine.library_path({"own", "foreign"});
    machine.load_kernel_module("595.45.04");
    CHECK(machine.run({"load"}).times("own loaded") == 0);
    CHECK(machine.run({"probe"}).times("own loaded") == 1);
}

TEST_CASE("the advice warns when the only compiler is of another release") {
    Machine machine;
    install_with_compiler(machine);
    const std::string foreign = "foreign/" + compiler_name;
    CHECK_CONTAINS(machine.run({"preload=" + machine / foreign, "probe"})["advice"], foreign.c_str());

    machine.write("own/libnvidia-ptxjitcompiler.so.595.45.04", fake({}, "helper").substr(0, 4200));
    machine.library_path({"foreign"});
    const SubjectOutput seen = machine.run();
    CHECK(seen["status"] == "ready");
    CHECK_CONTAINS(seen["advice"], foreign.c_str());
}

TEST_CASE("another library gets its companions, and its newest name") {
    const Machine machine;
    machine.write("opt/libwidget.so.1", fake());
    machine.write("opt/libwidget.so.2", fake());
    machine.write("opt/" + compiler_name, fake({.tag = "companion"}, "helper"));
    const SubjectOutput seen = machine.run({"late-folder=" + machine / "opt"});
    CHECK(seen["path"] == "~/opt/libwidget.so.2");
    CHECK(seen.times("companion loaded") == 1);
}
