// The table and the order of loading, on every platform.
#include "tests/loader/machine.hpp"

#include <algorithm>

using namespace test;
using Lines = std::vector<std::string>;

TEST_CASE("with no driver, every entry gives its designed answer") {
    const SubjectOutput seen = Machine().run({"table", "init", "probe"});
    CHECK(seen["null entries"] == "0");
    CHECK(seen.all("has").empty());
    CHECK(seen["Init"] == "100");
    CHECK(seen["DriverGetVersion"] == "0");
    CHECK(seen.all("version") == Lines{"0", "0"});
    CHECK(seen["MemFree_v2"] == "3");
    CHECK(seen["cuMemFree"] == "3");
    CHECK(seen["error name"] == "CUDA_ERROR_NO_DEVICE");
    CHECK(seen["error string"] != seen["error name"]);
    CHECK(seen["unknown error"] == "1");
    CHECK(seen["GetProcAddress"] == "3");
    CHECK(seen["addresses nulled"] == "1");
    CHECK(seen["status"] == "no_driver");
    CHECK(seen["summary"] == "No CUDA driver: " + driver_name + " was not found");
    CHECK_CONTAINS(seen["advice"], "NVIDIA's driver");
    CHECK(seen.outcome("~/" + system_folder + '/' + driver_name) == "absent");
}

TEST_CASE("a driver that lacks most functions is ready, and those entries return 801") {
    const Machine machine;
    machine.install(system_folder);
    const SubjectOutput seen = machine.run({"table", "probe"});
    CHECK(seen["null entries"] == "0");
    CHECK(seen["has Init"] == "1");
    CHECK(std::ranges::count(seen.all("has"), "cuCtxCreate_v2") == 1);
    CHECK(seen["has CtxCreate_v4"] == "0");
    CHECK(seen["has nonsense"] == "0");
    CHECK(seen["MemFree_v2"] == "801");
    CHECK(seen["cuMemFree"] == "801");
    CHECK(seen["status"] == "ready");
    CHECK(seen["version"] == "13020");
    CHECK(seen["devices"] == "1");
    CHECK(seen["advice"] == "");
    CHECK(seen["path"] == "~/" + system_folder + '/' + driver_name);
}

TEST_CASE("nothing is loaded before first use, and nothing started before the probe") {
    const Machine machine;
    machine.install(system_folder);
    CHECK(machine.run({}).times("fake loaded") == 0);
    const SubjectOutput seen = machine.run({"table", "candidates"});
    CHECK(seen.times("fake loaded") == 1);
    CHECK(seen.times("fake init") == 0);
    CHECK(seen.outcome("~/" + system_folder + '/' + driver_name) == "chosen");
}

TEST_CASE("first use from 64 threads loads and starts the driver once") {
    const Machine machine;
    machine.install(system_folder);
    const SubjectOutput seen = machine.run({"announce", "race"});
    CHECK(seen["agreed"] == "64");
    CHECK(seen.times("~/" + system_folder + '/' + driver_name) == 1);
    CHECK(seen.times("fake init") == 1);
}

TEST_CASE("the probe works before main and after it, with one report throughout") {
    Machine machine;
    machine.environment["LATECU_DRIVER"] = machine.install("opt");
    machine.environment["SUBJECT_EARLY"] = "1";
    const SubjectOutput seen = machine.run({"probe-at-exit", "probe"});
    CHECK(seen.all("event").front() == "fake loaded");
    CHECK(seen.all("status") == Lines(3, "ready"));
    CHECK(seen.all("report") == Lines(3, seen["report"]));
    CHECK(seen.times("fake init") == 1);
}

TEST_CASE("the order is: disabled, the program's path, LATECU_DRIVER, the search") {
    Machine machine;
    machine.install(system_folder);
    const std::string in_code = "configure=" + machine.install("code");
    machine.environment["LATECU_DRIVER"] = "";
    machine.environment["LATECU_DISABLE"] = "0";
    CHECK(machine.run()["path"] == "~/" + system_folder + '/' + driver_name);

    machine.environment["LATECU_DRIVER"] = machine.install("variable");
    CHECK(machine.run()["path"] == "~/variable/" + driver_name);
    CHECK(machine.run({in_code, "probe"})["path"] == "~/code/" + driver_name);

    const SubjectOutput by_program = machine.run({"disable", "probe", "init"});
    CHECK(by_program["status"] == "disabled");
    CHECK(by_program["Init"] == "100");
    CHECK(by_program.times("fake loaded") == 0);

    machine.environment["LATECU_DISABLE"] = "1";
    const SubjectOutput by_variable = machine.run({in_code, "probe"});
    CHECK(by_variable["status"] == "disabled");
    CHECK_CONTAINS(by_variable["summary"], "LATECU_DISABLE");
    CHECK(by_variable.times("fake loaded") == 0);
}

TEST_CASE("LATECU_DISABLE takes no for an answer, however a script or a saved file spells it") {
    Machine machine;
    machine.install(system_folder);
    const auto status_with = [&](const char* value) {
        machine.environment["LATECU_DISABLE"] = value;
        return machine.run()["status"];
    };
    for (const char* value : {"False", "OFF", "No", "0\r", " 0 ", "0 1"})
        CHECK(status_with(value) == "ready");
    for (const char* value : {"1\r", "TRUE", "yes", "\tOn\r\n"})
        CHECK(status_with(value) == "disabled");
}

TEST_CASE("configuring replaces the options, and fails after first use or with a NUL") {
    const Machine machine;
    const std::string first = "configure=" + machine.install("first");
    const std::string second = "configure=" + machine.install("second");
    const SubjectOutput seen = machine.run({"disable", first, second + '\0' + "x", "load", second, "probe"});
    CHECK(seen.all("configured") == Lines{"1", "1", "0", "0"});
    CHECK(seen["path"] == "~/first/" + driver_name);
}

TEST_CASE("a relative path in code is taken from the working directory of that moment") {
    const Machine machine;
    machine.install("here");
    const SubjectOutput seen =
        machine.run({"chdir=" + machine / "here", "configure=" + driver_name, "chdir=..", "probe"});
    CHECK(seen["path"] == "~/here/" + driver_name);
}

TEST_CASE("a named path has no fallback") {
    Machine machine;
    machine.install(system_folder);
    machine.write("folder/file", "");
    const struct {
        std::string path, status, words;
    } cases[] = {{machine / "nothing", "no_driver", "~/nothing does not exist"},
                 {machine / "folder", "unusable_library", "~/folder is a directory"},
                 {machine.write("empty", ""), "unusable_library", "~/empty is an empty file"},
                 {machine.write("text", "version 1\n"), "unusable_library", "is not a shared library"},
                 {machine.write("cut", fake().substr(0, 2000)), "unusable_library", "cut short"},
                 {machine.install("stub", fake_stub()), "stub_library", "is a stub"}};
    for (const auto& named : cases) {
        machine.environment["LATECU_DRIVER"] = named.path;
        const SubjectOutput seen = machine.run();
        CHECK(seen["status"] == named.status);
        CHECK_CONTAINS(seen["summary"], named.words.c_str());
        CHECK_CONTAINS(seen["advice"], "LATECU_DRIVER");
        CHECK(seen.times("fake loaded") == 0);
    }
}

TEST_CASE("a path may hold letters from any script") {
    Machine machine;
    machine.environment["LATECU_DRIVER"] = machine.install("Größe 驱动 🙂");
    CHECK(machine.run()["path"] == "~/Größe 驱动 🙂/" + driver_name);
}

TEST_CASE("a driver already in the process is used, and never gets a second beside it") {
    Machine machine;
    machine.install(system_folder);
    const std::string resident = machine.install("resident", fake({.tag = "resident"}));
    const SubjectOutput found = machine.run({"preload=" + resident, "probe"});
    CHECK_CONTAINS(found.candidate("~/resident/" + driver_name), "chosen|process");
    CHECK(found.times("fake loaded") == 0);

    machine.environment["LATECU_DRIVER"] = resident;
    CHECK(machine.run({"preload=" + resident, "probe"})["status"] == "ready");

    machine.environment["LATECU_DRIVER"] = machine.install("other", fake({.tag = "other"}));
    const SubjectOutput refused = machine.run({"preload=" + resident, "probe"});
    CHECK(refused["status"] == "unusable_library");
    CHECK_CONTAINS(refused["summary"], "second driver beside ~/resident/");
    CHECK(refused.times("other loaded") == refused.times("other unloaded"));
    CHECK(refused.times("other init") == 0);
}

TEST_CASE("the simulator may be named beside a loaded driver") {
    Machine machine;
    machine.environment["LATECU_DRIVER"] = beside_program("../sim/13.2/" + driver_name);
    const SubjectOutput seen = machine.run({"preload=" + machine.install("resident"), "probe"});
    CHECK(seen["status"] == "ready");
    CHECK_CONTAINS(seen["path"], "sim/13.2");
}

TEST_CASE("a stub already in the process hides nothing") {
    Machine machine;
    const std::string preload = "preload=" + machine.install("linked", fake_stub());
    CHECK(machine.run({preload, "probe"})["status"] == "stub_library");
    machine.install(system_folder);
    CHECK(machine.run({preload, "probe"})["status"] == "ready");
    machine.environment["LATECU_DRIVER"] = machine.install("named");
    CHECK(machine.run({preload, "probe"})["path"] == "~/named/" + driver_name);
}

TEST_CASE("a hook wraps the table before the first call, or at once when that is past") {
    const Machine machine;
    machine.install(system_folder);
    const SubjectOutput early = machine.run({"watch", "watch", "probe", "table"});
    CHECK(early.all("watching") == Lines{"1", "0"});
    CHECK(early.times("watcher init") == 1);
    CHECK(early["has Init"] == "1");
    CHECK(machine.run({"load", "watch", "init"}).times("watcher init") == 1);
    CHECK(machine.run({"watch"}).times("fake loaded") == 0);
}

TEST_CASE("a library is a driver only with all three essential functions") {
    for (const char* symbol : {"cuInit", "cuDriverGetVersion", "cuDeviceGetCount"}) {
        const Machine machine;
        machine.install(system_folder, without_symbol(fake(), symbol));
        const SubjectOutput seen = machine.run();
        CHECK(seen["status"] == "unusable_library");
        CHECK_CONTAINS(seen["summary"], symbol);
        CHECK(seen.times("fake unloaded") == 1);
    }
}

TEST_CASE("a version that cannot be true rules a library out") {
    for (const Fake& liar : {Fake{.version = 0}, Fake{.version = -13020}, Fake{.version = 13}, Fake{.version = 1 << 30},
                             Fake{.version_result = 999}}) {
        const Machine machine;
        machine.install(system_folder, fake(liar));
        const SubjectOutput seen = machine.run();
        CHECK(seen["status"] == "unusable_library");
        CHECK_CONTAINS(seen["summary"], "cuDriverGetVersion");
        CHECK(seen.times("fake init") == 0);
    }
}

TEST_CASE("a driver before CUDA 11.4 is bound but not started") {
    const Machine machine;
    machine.install(system_folder, fake({.version = 11030}));
    const SubjectOutput seen = machine.run({"probe", "table"});
    CHECK(seen["status"] == "driver_too_old");
    CHECK_CONTAINS(seen["summary"], "CUDA 11.3, and 11.4 is needed");
    CHECK(seen["has Init"] == "1");
    CHECK(seen.times("fake init") == 0);
    machine.install(system_folder, fake({.version = 11040}));
    CHECK(machine.run()["status"] == "ready");
}
