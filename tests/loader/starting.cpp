// What the probe makes of cuInit's answers, on every platform.
#include "tests/loader/machine.hpp"

using namespace test;
using Lines = std::vector<std::string>;

TEST_CASE("each failure of cuInit has its status, and is not tried again") {
    const struct {
        int code;
        const char* status;
        const char* words;
    } cases[] = {{100, "no_device", "sees no GPU"},
                 {101, "no_device", "sees no GPU"},
                 {34, "stub_library", "is a stub"},
                 {803, "driver_mismatch", "is for CUDA 13.2"},
                 {804, "driver_mismatch", "kernel module"},
                 {2, "init_failed", "CUDA_ERROR_OUT_OF_MEMORY (2)"},
                 {3, "init_failed", "CUDA_ERROR_NOT_INITIALIZED (3)"},
                 {999, "init_failed", "CUDA_ERROR_UNKNOWN (999)"},
                 {-77, "init_failed", "the unknown error -77"}};
    for (const auto& failure : cases) {
        const Machine machine;
        machine.install(system_folder, fake({.init_result = failure.code}));
        const SubjectOutput seen = machine.run({"probe", "probe"});
        CHECK(seen["status"] == failure.status);
        CHECK(seen["code"] == std::to_string(failure.code));
        CHECK_CONTAINS(seen["summary"], failure.words);
        CHECK(seen["advice"] != "");
        CHECK(seen["devices"] == "0");
        CHECK(seen.times("fake init") == 1);
        CHECK(seen.times("fake unloaded") == 0);
    }
}

TEST_CASE("CUDA_VISIBLE_DEVICES is quoted, as harmless text, and left to the driver") {
    Machine machine;
    machine.environment["CUDA_VISIBLE_DEVICES"] = "-1\n\x1b[2J{}";
    machine.install(system_folder);
    CHECK(machine.run()["status"] == "ready");
    machine.install(system_folder, fake({.init_result = 100}));
    const SubjectOutput seen = machine.run();
    CHECK_CONTAINS(seen["summary"], "CUDA_VISIBLE_DEVICES=\"-1");
    CHECK_CONTAINS(seen["summary"], "x1b[2J{}\"");
    CHECK(seen["summary"].find('\x1b') == std::string::npos);
}

TEST_CASE("after not_ready the probe tries again, and makes a new report only when the status changes") {
    const Machine machine;
    machine.install(system_folder, fake({.init_result = 802, .init_failures = 2}));
    const SubjectOutput seen = machine.run({"probe", "probe", "probe", "probe"});
    CHECK(seen.all("status") == Lines{"not_ready", "not_ready", "ready", "ready"});
    CHECK_CONTAINS(seen.all("advice").front(), "nvidia-fabricmanager");
    CHECK(seen.times("fake init") == 3);
    const Lines reports = seen.all("report");
    CHECK(reports[0] == reports[1]);
    CHECK(reports[1] != reports[2]);
    CHECK(reports[2] == reports[3]);
}

TEST_CASE("the count of devices is not taken on trust") {
    const struct {
        Fake driver;
        const char* status;
        const char* devices;
    } cases[] = {{{.device_count = 3}, "ready", "3"},
                 {{.device_count = 0}, "no_device", "0"},
                 {{.count_result = 100}, "no_device", "0"},
                 {{.count_result = 802}, "not_ready", "0"},
                 {{.count_result = 803}, "driver_mismatch", "0"},
                 {{.device_count = -1}, "init_failed", "0"},
                 {{.device_count = 1 << 30}, "init_failed", "0"},
                 {{.count_result = 999}, "init_failed", "0"}};
    for (const auto& answer : cases) {
        const Machine machine;
        machine.install(system_folder, fake(answer.driver));
        const SubjectOutput seen = machine.run();
        CHECK(seen["status"] == answer.status);
        CHECK(seen["devices"] == answer.devices);
    }
}
