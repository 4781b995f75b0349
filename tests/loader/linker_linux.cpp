// The search finds whatever the dynamic linker would, and the advice for a driver that is installed only in part.
#include "tests/loader/machine.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>

using namespace test;

namespace {

std::string dynamic_linker() {
    Dl_info linker{};
    REQUIRE(dladdr(reinterpret_cast<const void*>(getauxval(AT_BASE)), &linker) != 0);
    return linker.dli_fname;
}

/// A subfolder that the linker tries in each folder of its path, and does not list: its own tells which it has.
std::string hidden_subfolder() {
    const std::string help = run({dynamic_linker(), "--help"}).out;
    return help.find("x86-64-v2 (supported, searched)") != std::string::npos ? "glibc-hwcaps/x86-64-v2" : "tls";
}

const Needs hidden_subfolders{"a native x86-64 run", [] {
#ifdef __x86_64__
                                  return native.met();
#else
                                  return false;
#endif
                              }};

} // namespace

TEST_CASE("a program that is started through the dynamic linker has the linker's path" * native) {
    Machine machine;
    machine.move_subject("program");
    machine.launcher = {dynamic_linker(), "--library-path", machine / "given"};
    CHECK(machine.run()["status"] == "no_driver");
    machine.install("program/private");
    CHECK(machine.run()["path"] == "~/program/private/libcuda.so.1");
    machine.write("program/nvidia/widget/lib/libwidget.so.1", fake());
    CHECK(machine.run({"described"})["path"] == "~/program/nvidia/widget/lib/libwidget.so.1");
    machine.install("given");
    CHECK(machine.run()["path"] == "~/given/libcuda.so.1");
}

TEST_CASE("the library path counts as it was at the start, and then as it is now") {
    Machine machine;
    machine.library_path({"first"});
    machine.install("later");
    const std::string change = "library-path=" + machine / "later";
    CHECK(machine.run({change, "probe"})["path"] == "~/later/libcuda.so.1");
    machine.install("first");
    CHECK(machine.run({change, "probe"})["path"] == "~/first/libcuda.so.1");
}

TEST_CASE("the linker fills in $ORIGIN in the library path" * native) {
    Machine machine;
    machine.move_subject("program");
    machine.install("program/lib");
    machine.environment["LD_LIBRARY_PATH"] = "${ORIGIN}/lib";
    CHECK(machine.run()["path"] == "~/program/lib/libcuda.so.1");
}

TEST_CASE("a library in a subfolder that only the linker knows of is found" * hidden_subfolders) {
    Machine machine;
    machine.library_path({"listed"});
    const std::string folder = "listed/" + hidden_subfolder();
    machine.install(folder);
    machine.write(folder + "/libwidget.so.1", fake());
    const SubjectOutput seen = machine.run({"probe", "late", "no-dlerror"});
    CHECK(seen.all("path") ==
          std::vector<std::string>{"~/" + folder + "/libcuda.so.1", "~/" + folder + "/libwidget.so.1"});
}

TEST_CASE("a driver with no link to it is named") {
    const Machine machine;
    machine.write("usr/lib/libcuda.so.550.90.07", fake());
    const SubjectOutput seen = machine.run();
    CHECK(seen["status"] == "no_driver");
    CHECK_CONTAINS(seen["summary"], "only ~/usr/lib/libcuda.so.550.90.07 with no link");
    CHECK_CONTAINS(seen["advice"], "ldconfig");
    CHECK(seen.times("fake loaded") == 0);

    machine.load_kernel_module("580.65.06");
    CHECK_CONTAINS(machine.run()["advice"], "550.90.07 is not of the kernel module's release, 580.65.06");
    machine.install("usr/lib", "");
    CHECK_CONTAINS(machine.run()["advice"], "~/usr/lib/libcuda.so.550.90.07");
}

TEST_CASE("inside a Flatpak the advice is its driver extension") {
    const Machine machine;
    machine.write(".flatpak-info", "");
    machine.load_kernel_module("580.65.06");
    const std::string advice = machine.run()["advice"];
    CHECK_CONTAINS(advice, "org.freedesktop.Platform.GL.nvidia-580-65-06");
    CHECK(advice.find("package") == std::string::npos);
}

TEST_CASE("what a failed cuDriverGetVersion left in its output is not quoted") {
    const Machine machine;
    machine.install("usr/lib", fake({.version = 31337, .version_result = 999}));
    CHECK(machine.run()["summary"].ends_with("cuDriverGetVersion returned 999"));
}
