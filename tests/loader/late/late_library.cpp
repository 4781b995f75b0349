// Late loading of another library. The subject calls it Widget, and the fake driver plays its part.
#include "tests/loader/machine.hpp"

#include <latecu/late_library.hpp>

using namespace test;

namespace {

#ifdef _WIN32
const std::string widget = "widget64.dll";
const std::string toolkit_folder = "bin";
#else
const std::string widget = "libwidget.so.1";
const std::string toolkit_folder = "lib64";
#endif

} // namespace

TEST_CASE("a missing library says what was sought, and has no functions") {
    const SubjectOutput seen = Machine().run({"late"});
    CHECK(seen["status"] == "missing");
    CHECK_CONTAINS(seen["summary"], "Could not load Widget: no ");
    CHECK_CONTAINS(seen["summary"], widget.c_str());
    CHECK_CONTAINS(seen["advice"], "WIDGET_LIBRARY");
    CHECK(seen["version"] == "0");
}

TEST_CASE("a library's order is: path, variable, the process, own folders, the library path, toolkits") {
    Machine machine;
    const auto install = [&](const std::string& folder) { return machine.write(folder + '/' + widget, fake()); };
    install("toolkit/" + toolkit_folder);
    machine.environment["CUDA_PATH"] = machine / "toolkit";
    const SubjectOutput seen = machine.run({"late"});
    CHECK(seen["path"] == "~/toolkit/" + toolkit_folder + '/' + widget);
    CHECK(seen["version"] == "13020");
    CHECK(seen["found nonsense"] == "0");
    CHECK(seen.times("fake unloaded") == 0);

    install("listed");
    machine.library_path({"listed"});
    CHECK(machine.run({"late"})["path"] == "~/listed/" + widget);
    install("own");
    const std::string own = "late-folder=" + machine / "own";
    CHECK(machine.run({own})["path"] == "~/own/" + widget);
    const std::string preload = "preload=" + install("resident");
    CHECK(machine.run({preload, own})["path"] == "~/resident/" + widget);
    machine.environment["WIDGET_LIBRARY"] = install("variable");
    CHECK(machine.run({preload, own})["path"] == "~/variable/" + widget);
    CHECK(machine.run({"late-path=" + install("code")})["path"] == "~/code/" + widget);
}

TEST_CASE("broken, stub and unwanted copies of a library are named and passed over") {
    Machine machine;
    machine.write("cut/" + widget, fake().substr(0, 3000));
    machine.write("stubs/" + widget, fake({.tag = "stub"}));
    machine.write("other/" + widget, without_symbol(fake(), "cuDriverGetVersion"));
    machine.write("old/" + widget, fake({.tag = "old", .version = 11000}));
    machine.library_path({"stubs", "cut", "other", "old", "good"});
    CHECK_CONTAINS(machine.run({"late-check"})["summary"], ("~/cut/" + widget + " is damaged").c_str());

    machine.write("good/" + widget, fake());
    const SubjectOutput seen = machine.run({"late-check"});
    CHECK(seen["path"] == "~/good/" + widget);
    CHECK(seen.outcome("~/stubs/" + widget) == "stub");
    CHECK(seen.outcome("~/other/" + widget) == "missing_symbol");
    CHECK_CONTAINS(seen.candidate("~/old/" + widget), "it is older than 12");
    CHECK(seen.times("stub loaded") == 0);
    CHECK(seen.times("old unloaded") == 1);
}

TEST_CASE("a search is not handed the file that another thread is checking, however long that takes") {
    Machine machine;
    machine.environment["SUBJECT_REJECTS"] = machine.write("rejected/" + widget, fake());
    CHECK(machine.run({"late-during-check=600000"})["status"] == "missing");
    machine.write("good/" + widget, fake());
    machine.library_path({"good"});
    CHECK(machine.run({"late-during-check=600000"})["path"] == "~/good/" + widget);
}

TEST_CASE("a file that one thread rejects stays loaded for another that accepts it, and is then the process's") {
    Machine machine;
    machine.environment["SUBJECT_REJECTS"] = machine.write("listed/" + widget, fake());
    machine.write("own/" + widget, fake());
    machine.library_path({"listed"});
    const SubjectOutput seen = machine.run({"late-during-check=600000", "late-folder=" + machine / "own"});
    CHECK(seen.all("path") == std::vector<std::string>(2, "~/listed/" + widget));
    CHECK(seen.times("fake unloaded") == 0);
}

TEST_CASE("a rejected file that the program loads later, or had loaded before, is the process's") {
    Machine machine;
    const std::string old = machine.write("old/" + widget, fake({.version = 11000}));
    machine.write("own/" + widget, fake());
    machine.library_path({"old"});
    const std::string own = "late-folder=" + machine / "own";
    CHECK(machine.run({"late-check", "preload=" + old, own})["path"] == "~/old/" + widget);
    CHECK(machine.run({"preload=" + old, "late-check", own})["path"] == "~/old/" + widget);
}

TEST_CASE("a library's named path has no fallback") {
    Machine machine;
    const std::string good = machine.write(system_folder + '/' + widget, fake());
    CHECK_CONTAINS(machine.run({"late-path=" + good + '\0' + "x"})["summary"], "NUL");
    machine.environment["WIDGET_LIBRARY"] = machine / "nothing";
    const SubjectOutput seen = machine.run({"late"});
    CHECK(seen["summary"] == "Could not load Widget: ~/nothing does not exist");
    CHECK_CONTAINS(seen["advice"], "WIDGET_LIBRARY names this path");
}

TEST_CASE("a check that throws turns the library down") {
    const latecu::LateLibrary library(
        {.path = beside_program("../fakes/fake-helper" FAKE_SUFFIX),
         .check = [](const latecu::LateLibrary&) -> std::string { throw std::runtime_error("not today"); }});
    CHECK(!library);
    CHECK_CONTAINS(library.summary(), "was turned down: not today");
}

TEST_CASE("options that name nothing load nothing") {
    const latecu::LateLibrary library(latecu::LateLibraryOptions{});
    CHECK(!library);
    CHECK_CONTAINS(library.summary(), "no file name");
    CHECK(!library.find<void()>("malloc"));
}
