// The LATECU_ variables as people type them, and what the report says of those that it does not understand.
#include "tests/loader/machine.hpp"

using test::Machine;
using test::SubjectOutput;

TEST_CASE("LATECU_CPU takes the API's words in any case and spacing") {
    Machine with_gpu, without_gpu;
    with_gpu.install(test::system_folder);
    const auto outcomes = [&](const char* value) {
        std::string both;
        for (Machine* machine : {&with_gpu, &without_gpu}) {
            machine->link_cpu_device();
            machine->environment["LATECU_CPU"] = value;
            const SubjectOutput seen = machine->run();
            both += seen["cpu"] == "1" ? "cpu " : seen["status"] == "ready" ? "gpu " : "none ";
        }
        return both;
    };
    for (const char* value : {"never", " NEVER\r", "0"})
        CHECK(outcomes(value) == "gpu none ");
    for (const char* value : {"Always\r\n", "1", "on"})
        CHECK(outcomes(value) == "cpu cpu ");
    for (const char* value : {"automatic", "Auto", " \r", "gpu", "2"})
        CHECK(outcomes(value) == "gpu cpu ");
}

TEST_CASE_FIXTURE(Machine, "a path in a variable may have spaces and a line end around it") {
    environment["LATECU_DRIVER"] = ' ' + install("two words") + "\r\n";
    CHECK(run()["path"] == "~/two words/" + test::driver_name);
    install(test::system_folder);
    environment["LATECU_DRIVER"] = "\r";
    CHECK(run()["status"] == "ready");
}

TEST_CASE_FIXTURE(Machine, "a word that is not understood changes nothing, and the report names it") {
    install(test::system_folder);
    environment["LATECU_STAGING"] = " Off\r";
    environment["LATECU_TRACE"] = "NO";
    CHECK(run().all("ignored").empty());

    environment["LATECU_DISABLE"] = "maybe";
    environment["LATECU_CPU"] = "gpu\r";
    environment["LATECU_STAGING"] = "o\nff";
    environment["LATECU_TRACE"] = "loud";
    const SubjectOutput seen = run();
    CHECK(seen["status"] == "ready");
    const std::vector<std::string> ignored = seen.all("ignored");
    REQUIRE(ignored.size() == 4);
    CHECK(ignored[0] == "LATECU_DISABLE=maybe");
    CHECK(ignored[1] == "LATECU_CPU=gpu");
    CHECK(ignored[2].ends_with("x0aff"));
    CHECK(ignored[3] == "LATECU_TRACE=loud");
    CHECK_CONTAINS(seen["advice"], "LATECU_CPU=gpu was ignored: automatic, never (0) or always (1) was expected.");
}
