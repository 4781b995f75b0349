// Where the search looks on Linux, and which of several drivers it takes.
#include "tests/loader/machine.hpp"

#include <latecu/late_library.hpp>

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <filesystem>
#include <random>

using namespace test;

namespace {

std::string words(std::initializer_list<std::size_t> numbers) {
    std::string bytes;
    for (const std::size_t number : numbers) {
        const auto word = static_cast<std::uint32_t>(number);
        bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
    }
    return bytes;
}

/// An ld.so.cache that lists these files.
std::string linker_cache(const std::vector<std::string>& paths) {
    const std::size_t texts_start = 48 + 24 * paths.size();
    std::string rows, texts;
    for (const std::string& path : paths) {
        const std::size_t at = texts_start + texts.size();
        rows += words({0x303, at + path.rfind('/') + 1, at, 0, 0, 0});
        texts += path + '\0';
    }
    return "glibc-ld.so.cache1.1" + words({paths.size(), texts.size(), 2, 0, 0, 0, 0}) + rows + texts;
}

bool can_make_setgid_programs() {
    struct statvfs mount {};
    return native.met() && geteuid() == 0 && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 0 &&
           statvfs(std::filesystem::temp_directory_path().c_str(), &mount) == 0 && !(mount.f_flag & ST_NOSUID);
}

const Needs setgid_programs{"root, and a folder where setgid works", can_make_setgid_programs};
const Needs glibc_cache{"glibc's cache", [] { return native.met() && access("/etc/ld.so.cache", R_OK) == 0; }};

} // namespace

TEST_CASE("libcuda.so.1 is used, and libcuda.so never is") {
    const Machine machine;
    machine.write("usr/lib/libcuda.so", fake_stub());
    CHECK(machine.run()["status"] == "no_driver");
    machine.install("usr/lib");
    const SubjectOutput seen = machine.run({"probe", "no-dlerror"});
    CHECK(seen["status"] == "ready");
    CHECK(seen.times("stub loaded") == 0);
}

TEST_CASE("each place is searched, and ranks above those after it") {
    Machine machine;
    machine.library_path({"listed", "listed/later"});
    machine.move_subject("program");
    machine.write("etc/ld.so.cache", linker_cache({"/elsewhere/libcudart.so.1", "/cached/libcuda.so.1"}));
    const std::pair<std::string, std::string> worst_first[] = {{"usr/lib/aarch64-linux-gnu/tegra", "known_folder"},
                                                               {"usr/lib/aarch64-linux-gnu/nvidia", "known_folder"},
                                                               {"usr/local/nvidia/lib64", "known_folder"},
                                                               {"run/opengl-driver/lib", "known_folder"},
                                                               {"usr/lib64", "system"},
                                                               {"cached", "cache"},
                                                               {"program/private", "run_path"},
                                                               {"listed/later", "library_path"},
                                                               {"listed", "library_path"},
                                                               {"usr/lib/wsl/lib", "known_folder"}};
    for (const auto& [folder, origin] : worst_first) {
        machine.install(folder);
        CHECK_CONTAINS(machine.run().candidate("~/" + folder + "/libcuda.so.1"), ("chosen|" + origin).c_str());
    }
}

TEST_CASE("the linker's cache is read in its older layout too") {
    const Machine machine;
    machine.install("cached");
    const std::string old_table = std::string("ld.so-1.7.0") + '\0' + words({1, 3, 0, 0, 0});
    machine.write("etc/ld.so.cache", old_table + linker_cache({"/stale/libcuda.so.1", "/cached/libcuda.so.1"}));
    const SubjectOutput seen = machine.run();
    CHECK(seen.outcome("~/stale/libcuda.so.1") == "absent");
    CHECK(seen["path"] == "~/cached/libcuda.so.1");
}

TEST_CASE("a damaged cache hides no driver") {
    const Machine machine;
    machine.install("usr/lib");
    std::mt19937 random(1);
    for (int round = 0; round < 12; ++round) {
        std::string cache = linker_cache({"/a/libcuda.so.1", "/b/libcuda.so.1"});
        for (int damage = 0; damage < 12; ++damage)
            cache[20 + random() % (cache.size() - 20)] = static_cast<char>(random());
        machine.write("etc/ld.so.cache", cache.substr(0, round % 2 ? cache.size() : random() % cache.size()));
        CHECK(machine.run()["status"] == "ready");
    }
}

TEST_CASE("the system's real cache is understood" * glibc_cache) {
    const latecu::LateLibrary library({.file_names = {"libanl.so.1"}}); // part of glibc, and seldom loaded
    REQUIRE(library);
    CHECK(library.candidates().back().origin == latecu::CandidateOrigin::cache);
}

TEST_CASE("the working directory is never searched") {
    for (const char* path : {":", ":/nothing", "/nothing:", "/nothing::/none", "/nothing;", ".", "lib", "./lib/"}) {
        CAPTURE(std::string(path));
        Machine machine;
        machine.install("work");
        machine.install("work/lib");
        machine.environment["LD_LIBRARY_PATH"] = path;
        const SubjectOutput seen = machine.run({"chdir=" + machine / "work", "probe"});
        CHECK(seen["status"] == "no_driver");
        CHECK(seen.times("fake loaded") == 0);
        CHECK(seen.outcome(path == std::string("lib")      ? "lib/libcuda.so.1"
                           : path == std::string("./lib/") ? "./lib/libcuda.so.1"
                                                           : "./libcuda.so.1") == "relative");
    }
    Machine machine;
    machine.environment["LD_LIBRARY_PATH"] = "lib";
    CHECK_CONTAINS(machine.run()["advice"], "The folder lib was not searched");
}

TEST_CASE("one file under several paths is tried once") {
    Machine machine;
    machine.install("real", fake_stub());
    machine.link("alias", "real");
    machine.library_path({"real", "real/", "alias"});
    const SubjectOutput seen = machine.run();
    CHECK(seen.times("stub loaded") == 1);
    CHECK(seen.outcome("~/alias/libcuda.so.1") == "not listed");
}

TEST_CASE("a loaded driver serves even when an upgrade has deleted its file") {
    const Machine machine;
    machine.install("usr/lib");
    const std::string old = machine.write("old/libcuda.so.550.54.14", fake());
    CHECK(machine.run({"preload=" + old, "delete=" + old, "probe"})["path"] == "~/old/libcuda.so.550.54.14");
}

TEST_CASE("a setgid program ignores the environment" * setgid_programs) {
    Machine machine;
    const std::string program = machine.move_subject("program");
    machine.install("program/private");
    machine.install("usr/lib");
    machine.environment["LATECU_DRIVER"] = machine.install("named");
    machine.environment["LATECU_DISABLE"] = "1";
    machine.environment["WIDGET_LIBRARY"] = machine / "named/libcuda.so.1";
    machine.library_path({"named"});
    REQUIRE(chown(program.c_str(), 0, getgid() + 1) == 0);
    REQUIRE(chmod(program.c_str(), 02710) == 0);
    const SubjectOutput seen = machine.run({"probe", "late", "quit"});
    CHECK(seen.all("path") == std::vector<std::string>{"~/usr/lib/libcuda.so.1", ""});
}

TEST_CASE("the driver that matches the kernel module is chosen, and no other is even loaded") {
    Machine machine;
    machine.load_kernel_module("580.65.06");
    machine.install_release("older", "575.57.08", fake({.tag = "other"}));
    machine.install_release("patch", "580.9.01", fake({.tag = "other"}));
    machine.install_release("newer", "595.45.04", fake({.tag = "other"}));
    machine.install_release("usr/lib", "580.65.06");
    machine.library_path({"older", "patch", "newer"});
    const SubjectOutput seen = machine.run();
    CHECK(seen["path"] == "~/usr/lib/libcuda.so.1");
    CHECK(seen["release"] == "580.65.06");
    CHECK(seen["module"] == "580.65.06");
    CHECK_CONTAINS(seen.candidate("~/older/libcuda.so.1"), "module_mismatch");
    CHECK_CONTAINS(seen.candidate("~/older/libcuda.so.1"), "575.57.08");
    CHECK(seen.times("other loaded") == 0);

    machine.environment["LATECU_DRIVER"] = machine / "newer/libcuda.so.1";
    CHECK(machine.run()["release"] == "595.45.04");
}

TEST_CASE("an old copy with no release in its name is known by its CUDA version") {
    Machine machine;
    machine.write("proc/driver/nvidia/version",
                  "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release Build\nGCC version:\n");
    machine.install("copied", fake({.tag = "copy", .version = 12090, .init_result = 803}));
    machine.library_path({"copied"});
    CHECK_CONTAINS(machine.run()["summary"], "is for CUDA 12.9, and the module is 580.65.06");
    machine.install_release("usr/lib", "580.65.06");
    const SubjectOutput seen = machine.run();
    CHECK(seen["status"] == "ready");
    CHECK(seen.times("copy init") == 0);
}

TEST_CASE("so is a newer copy, which is still tried before an older driver") {
    Machine machine;
    machine.load_kernel_module("580.65.06");
    machine.install_release("older", "575.57.08");
    machine.install("copied", fake({.version = 13020, .init_result = 804}));
    machine.library_path({"older", "copied"});
    CHECK(machine.run()["path"] == "~/copied/libcuda.so.1");
    machine.install_release("usr/lib", "580.65.06");
    const SubjectOutput seen = machine.run();
    CHECK(seen["status"] == "ready");
    CHECK(seen.outcome("~/copied/libcuda.so.1") == "module_mismatch");

    // Of a branch that is not known, such as Jetson's, only the least version is.
    machine.load_kernel_module("540.4.0");
    CHECK(machine.run().times("fake loaded") == 1);
}

TEST_CASE("with no match, a newer driver is tried before an older, and a refusal names both releases") {
    Machine machine;
    machine.load_kernel_module("580.65.06");
    machine.install_release("older", "575.57.08", fake({.init_result = 803}));
    machine.library_path({"older", "newer"});
    const SubjectOutput older = machine.run();
    CHECK(older["status"] == "driver_mismatch");
    CHECK_CONTAINS(older["summary"], "~/older/libcuda.so.1 is 575.57.08, and the module is 580.65.06");

    machine.install_release("newer", "580.105.08", fake({.init_result = 804}));
    const SubjectOutput newer = machine.run();
    CHECK_CONTAINS(newer["summary"], "is 580.105.08, and the module is 580.65.06");
    CHECK_CONTAINS(newer["advice"], "forward-compatibility");

    machine.write("newer/libcuda.so.580.105.08", fake());
    CHECK(machine.run()["status"] == "ready");
}

TEST_CASE("the module's own library is found without its link") {
    const Machine machine;
    machine.load_kernel_module("580.65.06");
    machine.install("usr/lib", "");
    machine.write("usr/lib/libcuda.so.580.65.06", fake());
    CHECK(machine.run()["path"] == "~/usr/lib/libcuda.so.580.65.06");
}

TEST_CASE("nonsense where the module's release should be is ignored") {
    const Machine machine;
    machine.load_kernel_module("../../580 \x01 99999999999999999999.1");
    machine.install_release("usr/lib", "575.57.08");
    const SubjectOutput seen = machine.run();
    CHECK(seen["module"] == "");
    CHECK(seen["status"] == "ready");
}

TEST_CASE("a driver that is too old does not hide a newer one") {
    Machine machine;
    machine.install("old", fake({.version = 10020}));
    machine.install("usr/lib");
    machine.library_path({"old"});
    const SubjectOutput seen = machine.run();
    CHECK(seen["status"] == "ready");
    CHECK(seen.outcome("~/old/libcuda.so.1") == "too_old");
}
