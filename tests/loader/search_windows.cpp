// The search on Windows.
#include "tests/loader/machine.hpp"

#include <cstring>

using namespace test;

TEST_CASE("an nvcuda.dll beside the program, in the working directory or on PATH is never loaded") {
    Machine machine;
    const std::string planted = fake({.tag = "planted"});
    for (const char* folder : {"program", "work", "listed"})
        machine.install(folder, planted);
    machine.move_subject("program");
    machine.library_path({"listed"});
    machine.install("System32");
    const std::vector<std::string> steps{"chdir=" + machine / "work", "candidates"};
    CHECK(machine.run(steps).outcome("~/System32/nvcuda.dll") == "chosen");

    machine.real_system = true;
    const SubjectOutput seen = machine.run(steps);
    CHECK(seen.times("planted loaded") == 0);
    REQUIRE(seen.all("candidate").size() == 1);
    CHECK_CONTAINS(seen["candidate"], "ystem32/nvcuda.dll");
}

TEST_CASE("the driver's own dependencies come only from beside it") {
    Machine machine;
    const std::string planted = fake({.tag = "planted"}, "helper");
    for (const std::string folder : {"program", "work", "listed"})
        machine.write(folder + "/fake-helper.dll", planted);
    machine.move_subject("program");
    machine.library_path({"listed"});
    machine.install("System32", fake({}, "needy"));
    const std::vector<std::string> steps{"chdir=" + machine / "work", "probe"};
    const SubjectOutput seen = machine.run(steps);
    CHECK_CONTAINS(seen["summary"], "a library that it needs is missing");
    CHECK(seen.times("planted loaded") == 0);

    machine.write("System32/fake-helper.dll", fake({}, "helper"));
    CHECK(machine.run(steps)["status"] == "ready");
}

TEST_CASE("a DLL of another width or for another processor is named as such") {
    const auto with_word = [](std::size_t offset, std::uint16_t word) {
        std::string library = fake();
        std::uint32_t headers = 0;
        std::memcpy(&headers, library.data() + 0x3c, sizeof headers);
        std::memcpy(library.data() + headers + offset, &word, sizeof word);
        return library;
    };
    Machine machine;
    machine.environment["LATECU_DRIVER"] = machine.install("narrow", with_word(24, 0x10b));
    CHECK_CONTAINS(machine.run()["summary"], "is a 32-bit library");
    machine.environment["LATECU_DRIVER"] = machine.install("itanium", with_word(4, 0x200));
    CHECK_CONTAINS(machine.run()["summary"], "is built for another processor");
}
