// When a program that links latecu::cpu gets the CPU device, and what it is told.
#include "tests/loader/machine.hpp"

using test::fake;
using test::SubjectOutput;
using test::system_folder;

namespace {

struct WithCpu : test::Machine {
    WithCpu() { link_cpu_device(); }
};

void check_on_cpu(const SubjectOutput& seen, const std::string& gpu_status, const char* why) {
    CHECK(seen["status"] == "ready");
    CHECK(seen["cpu"] == "1");
    CHECK(seen["gpu status"] == gpu_status);
    CHECK(seen["devices"] == "1");
    CHECK(seen["path"] == "");
    CHECK(seen["summary"].starts_with("Kernels run on the CPU"));
    CHECK_CONTAINS(seen["summary"], why);
}

} // namespace

TEST_CASE_FIXTURE(WithCpu, "a working GPU comes before the CPU device") {
    install(system_folder);
    const SubjectOutput seen = run({"is-cpu", "probe"});
    CHECK(seen["is cpu"] == "0");
    CHECK(seen["cpu"] == "0");
    CHECK(seen["status"] == "ready");
    CHECK(seen["gpu status"] == "ready");
    CHECK(seen["path"] == "~/" + system_folder + '/' + test::driver_name);
}

TEST_CASE("every way of having no GPU leads to the CPU device, with the words that it has without one") {
    const std::pair<std::string, const char*> drivers[] = {{"", "no_driver"},
                                                           {"text", "unusable_library"},
                                                           {test::fake_stub(), "stub_library"},
                                                           {fake({.version = 11020}), "driver_too_old"},
                                                           {fake({.init_result = 803}), "driver_mismatch"},
                                                           {fake({.init_result = 100}), "no_device"},
                                                           {fake({.device_count = 0}), "no_device"},
                                                           {fake({.init_result = 802}), "not_ready"},
                                                           {fake({.init_result = 999}), "init_failed"},
                                                           {fake({.count_result = 999}), "init_failed"}};
    for (const auto& [driver, status] : drivers) {
        test::Machine machine;
        if (!driver.empty())
            machine.install(system_folder, driver);
        const SubjectOutput without = machine.run();
        CHECK(without["status"] == status);
        machine.link_cpu_device();
        const SubjectOutput seen = machine.run({"is-cpu", "init", "probe"});
        check_on_cpu(seen, status, without["summary"].c_str());
        CHECK(seen["advice"] == without["advice"]);
        CHECK(seen["is cpu"] == "1");
        CHECK(seen["Init"] == "0");
        CHECK(seen.times("fake init") <= 1);
    }
}

TEST_CASE_FIXTURE(WithCpu, "turning the GPU off leaves the CPU device") {
    environment["LATECU_DRIVER"] = install(system_folder);
    check_on_cpu(run({"disable", "probe"}), "disabled", "turned off by the program");
    environment["LATECU_DISABLE"] = "1";
    check_on_cpu(run(), "disabled", "turned off by LATECU_DISABLE");
    environment["LATECU_CPU"] = "0";
    CHECK(run()["status"] == "disabled");
}

TEST_CASE_FIXTURE(WithCpu, "a driver that is named does not fall back to the CPU device") {
    const std::string failing = install("opt", fake({.init_result = 100}));
    CHECK(run({"configure=" + failing, "probe"})["status"] == "no_device");
    environment["LATECU_DRIVER"] = *this / "absent";
    CHECK(run()["status"] == "no_driver");
}

TEST_CASE_FIXTURE(WithCpu, "the CPU device can be forbidden, and then loading starts no driver") {
    install(system_folder, fake({.init_result = 100}));
    for (const char* step : {"cpu=never", "cpu-in-c=never"})
        CHECK(run({step, "probe"})["status"] == "no_device");
    for (const char* no : {"0", "OFF", "false\r"}) {
        environment["LATECU_CPU"] = no;
        CHECK(run()["status"] == "no_device");
        CHECK(run({"load"}).times("fake init") == 0);
    }
    environment["LATECU_CPU"] = "1";
    CHECK(run({"cpu=never", "probe"})["status"] == "no_device");
}

TEST_CASE_FIXTURE(WithCpu, "the CPU device can be forced, and then no driver is loaded") {
    environment["LATECU_DRIVER"] = install(system_folder);
    environment["LATECU_CPU"] = "1";
    const SubjectOutput seen = run({"probe", "cpu=never"});
    check_on_cpu(seen, "disabled", "LATECU_CPU forces");
    CHECK_CONTAINS(seen["advice"], "Unset LATECU_CPU");
    CHECK(seen.times("fake loaded") == 0);
    CHECK(seen["configured"] == "0");
    environment["LATECU_CPU"] = "0";
    for (const char* step : {"cpu=always", "cpu-in-c=always"})
        check_on_cpu(run({step, "probe"}), "disabled", "The program forces");
}

TEST_CASE_FIXTURE(test::Machine, "a program that does not link the CPU device cannot be given it") {
    environment["LATECU_CPU"] = "1";
    const SubjectOutput seen = run({"cpu=always", "is-cpu", "probe"});
    CHECK(seen["configured"] == "0");
    CHECK(seen["is cpu"] == "0");
    CHECK(seen["status"] == "no_driver");
}

TEST_CASE_FIXTURE(WithCpu, "the CPU device is there before main, at exit, and for 64 threads at once") {
    install(system_folder, fake({.init_result = 100}));
    CHECK(run({"race"})["agreed"] == "64");
    CHECK(run({"probe-at-exit"})["cpu"] == "1");
    environment["SUBJECT_EARLY"] = environment["LATECU_CPU"] = "1";
    CHECK(run({"load"})["cpu"] == "1");
}

#ifndef _WIN32
TEST_CASE_FIXTURE(WithCpu, "a child can use the CPU device unless it was started before the fork") {
    CHECK(run({"load", "fork", "probe"})["cpu"] == "1");
    CHECK(run({"probe", "fork", "probe"})["status"] == "forked");
    CHECK(run({"init", "fork", "probe"})["status"] == "forked");
    install(system_folder); // Loading has to start a driver, to learn whether it works.
    CHECK(run({"load", "fork", "probe"})["status"] == "forked");
}
#endif
