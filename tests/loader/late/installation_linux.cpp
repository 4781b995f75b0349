// A library and what it needs come from one installation. Widget plays cuSPARSE, and the helper its nvJitLink.
#include "tests/loader/machine.hpp"

using namespace test;

namespace {

const std::string helper_name = "libnvidia-ptxjitcompiler.so.1";

/// The library with the helper's name changed in it, be that its own name or one that it links to.
std::string renamed(std::string library, std::string name) {
    name.resize(helper_name.size(), '\0');
    for (std::size_t at = 0; (at = library.find(helper_name, at)) != std::string::npos; at += name.size())
        library.replace(at, name.size(), name);
    return library;
}

struct Installations : Machine {
    std::string put_widget(const std::string& folder, const Fake& settings = {.tag = "widget"}) const {
        return write(folder + "/libwidget.so.1", renamed(fake(settings, "needy"), companion));
    }

    std::string put_companion(const std::string& folder, const Fake& settings = {.tag = "own"}) const {
        return write(folder + '/' + companion, renamed(fake(settings, "helper"), companion));
    }

    /// One that lacks a function which Widget calls.
    std::string put_old_companion(const std::string& folder) const {
        return write(folder + '/' + companion,
                     without_symbol(renamed(fake({.tag = "old"}, "helper"), companion), "helper_tag"));
    }

    std::string companion = "libnvJitLink.so.13";
};

} // namespace

TEST_CASE_FIXTURE(Installations, "an older companion on the library path does not stop a library from loading") {
    std::string step = "late";
    SUBCASE("one that LateLibrary is told of") {
        companion = helper_name;
    }
    SUBCASE("one that it is not told of") {}
    SUBCASE("one in a description") {
        step = "described";
    }
    const std::string widget = put_widget("toolkit");
    put_companion("toolkit");
    put_old_companion("old");
    library_path({"old", "toolkit"});
    const SubjectOutput seen = run({step, "no-dlerror"});
    CHECK(seen["path"] == "~/toolkit/libwidget.so.1");
    CHECK(seen.times("own loaded") == 1);
    CHECK(seen.times("old loaded") == 0);

    link("lone/libwidget.so.1", widget);
    library_path({"lone"});
    CHECK(run({step})["path"] == "~/lone/libwidget.so.1");
}

TEST_CASE_FIXTURE(Installations, "LateLibrary leaves to the system what it is not told of, if that works") {
    put_widget("toolkit");
    put_companion("toolkit");
    put_companion("listed", {.tag = "listed"});
    library_path({"listed", "toolkit"});
    CHECK(run({"late"}).times("listed loaded") == 1);
    CHECK(run({"late-environment-first"}).times("own loaded") == 1);
}

TEST_CASE_FIXTURE(Installations, "a companion is found in the wheel next to the library's") {
    environment["WIDGET_LIBRARY"] = put_widget("site-packages/nvidia/widget/lib");
    put_companion("site-packages/nvidia/nvjitlink/lib");
    put_old_companion("old");
    library_path({"old"});
    for (const char* step : {"late", "described"})
        CHECK(run({step})["status"] == "loaded");
}

TEST_CASE_FIXTURE(Installations, "the wrong companion that is already in the process is named") {
    environment["WIDGET_LIBRARY"] = put_widget("toolkit");
    put_companion("toolkit");
    const std::string preload = "preload=" + put_old_companion("old");
    for (const char* step : {"late", "described"}) {
        const SubjectOutput seen = run({preload, step});
        CHECK(seen.outcome("~/toolkit/libwidget.so.1") == "wrong_companion");
        CHECK_CONTAINS(seen["summary"], "does not load with ~/old/libnvJitLink.so.13, which is already loaded");
        CHECK_CONTAINS(seen["advice"], "one installation");
        CHECK(seen.times("own loaded") == 0);
    }
}

TEST_CASE_FIXTURE(Installations, "a need that is loaded already decides the installation") {
    put_widget("listed");
    put_companion("listed");
    library_path({"listed"});
    put_widget("other");
    CHECK(run({"preload=" + put_companion("other"), "described"})["path"] == "~/other/libwidget.so.1");
}

TEST_CASE_FIXTURE(Installations, "a need's variable names its file, with no fallback") {
    environment["WIDGET_LIBRARY"] = put_widget("toolkit");
    put_companion("toolkit");
    environment["HELPER_LIBRARY"] = put_companion("named", {.tag = "named"});
    CHECK(run({"described"}).times("named loaded") == 1);
    environment["HELPER_LIBRARY"] = *this / "nothing";
    CHECK_CONTAINS(run({"described"})["summary"],
                   "HELPER_LIBRARY names a library that it needs, and ~/nothing does not");
}

TEST_CASE_FIXTURE(Installations, "the companion of a library that is turned down goes with it") {
    companion = helper_name;
    put_widget("first", {.version = 11000});
    put_companion("first", {.tag = "first"});
    put_widget("second");
    put_companion("second");
    library_path({"first", "second"});
    const SubjectOutput seen = run({"late-check"});
    CHECK(seen["path"] == "~/second/libwidget.so.1");
    CHECK(seen.times("first unloaded") == 1);
    CHECK(seen.times("own loaded") == 1);
    CHECK(run({"late-together"}).times("own helps") == 16);
}

TEST_CASE_FIXTURE(Installations, "a library does not get the companion that another thread is trying out") {
    SUBCASE("one that LateLibrary is told of") {
        companion = helper_name;
    }
    SUBCASE("one that it is not told of") {}
    environment["SUBJECT_REJECTS"] = put_widget("first");
    put_companion("first", {.tag = "first"});
    put_widget("second");
    put_companion("second");
    environment["WIDGET_LIBRARY"] = *this / "second/libwidget.so.1";
    const SubjectOutput patient = run({"late-during-check=100"});
    CHECK(patient["path"] == "~/second/libwidget.so.1");
    CHECK(patient["helper"] == "own");

    // A check that waits for this search would keep it waiting for ever.
    const SubjectOutput stuck = run({"late-impatient", "late-during-check=600000"});
    CHECK(stuck.outcome("~/second/libwidget.so.1") == "wrong_companion");
    CHECK_CONTAINS(stuck["summary"], "that another thread is still trying out");
}

TEST_CASE_FIXTURE(Installations, "two threads that try the same files do not wait for each other") {
    environment["SUBJECT_REJECTS"] = put_widget("toolkit");
    put_companion("toolkit");
    library_path({"toolkit"});
    const SubjectOutput seen = run({"late-impatient", "late-during-check=600000"});
    CHECK(seen["helper"] == "own");
    CHECK(seen.times("own unloaded") == 0);
}

TEST_CASE_FIXTURE(Installations, "a rejected library that cannot be unloaded is not taken for the process's choice") {
    write("old/libwidget.so.1", fake({.tag = "old", .version = 11000}, "permanent"));
    write("own/libwidget.so.1", fake());
    library_path({"old"});
    const SubjectOutput seen = run({"late-check", "late-folder=" + *this / "own"});
    CHECK(seen.times("old loaded") == 1);
    CHECK(seen.times("old unloaded") == 0);
    CHECK(seen["path"] == "~/own/libwidget.so.1");
}

TEST_CASE_FIXTURE(Installations, "a need whose name serves two majors is taken from the library's own") {
    // Widget is of CUDA 12 by what it links to, and also opens the helper, of which there is one for each major.
    companion = "libnvJitLink.so.12";
    environment["WIDGET_LIBRARY"] = put_widget("site-packages/nvidia/widget/lib");
    put_companion("site-packages/nvidia/nvjitlink/lib");
    write("site-packages/nvidia/helper/lib/" + helper_name, fake({.tag = "twelve"}, "helper"));
    write("site-packages/nvidia/cu13/lib/" + helper_name, fake({.tag = "thirteen"}, "helper"));
    const std::string beside = "site-packages/nvidia/another/lib/";
    link(beside + helper_name, write(beside + "libcusparse.so.12.6.3.3", fake({.tag = "thirteen"}, "helper")));
    const SubjectOutput seen = run({"late"});
    CHECK(seen.times("twelve loaded") > 0);
    CHECK(seen.times("thirteen loaded") == 0);
}

TEST_CASE_FIXTURE(Installations, "a library is known by the major of what it links to, before it is loaded") {
    put_widget("13", {.tag = "thirteen"});
    put_companion("13");
    companion = "libnvJitLink.so.12";
    put_widget("12", {.tag = "twelve"});
    put_companion("12");

    library_path({"12", "13"});
    const SubjectOutput exact = run({"described"});
    CHECK(exact["path"] == "~/13/libwidget.so.1");
    CHECK_CONTAINS(exact.candidate("~/12/libwidget.so.1"), "it is for CUDA 12");
    CHECK(exact.times("twelve loaded") == 0);

    install("usr/lib", fake({.version = 12090}));
    library_path({"13", "12"});
    const SubjectOutput usable = run({"late"});
    CHECK(usable["path"] == "~/12/libwidget.so.1");
    CHECK(usable.outcome("~/13/libwidget.so.1") == "too_new");
    CHECK(usable.times("thirteen loaded") == 0);
}

TEST_CASE_FIXTURE(Installations, "a cuSPARSE that links to no nvJitLink is known by the name of its real file") {
    install("usr/lib", fake({.version = 12090}));
    link("13/libwidget.so.1", write("13/libcusparse.so.12.7.9.17", fake()));
    link("12/libwidget.so.1", write("12/libcusparse.so.12.5.10.65", fake()));
    library_path({"13", "12"});
    CHECK(run({"late"})["path"] == "~/12/libwidget.so.1");
}

TEST_CASE_FIXTURE(Installations, "libraries that need each other in a circle fail cleanly") {
    environment["WIDGET_LIBRARY"] = put_widget("toolkit");
    write("toolkit/" + companion, renamed(fake({}, "needy"), companion));
    CHECK(run({"described"}).outcome("~/toolkit/libwidget.so.1") == "load_failed");
}
