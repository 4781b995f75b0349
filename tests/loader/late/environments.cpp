// Python wheels and conda environments. The subject's "described" step seeks Widget as a drop-in for CUDA 13 would.
#include "tests/loader/machine.hpp"

using namespace test;

namespace {

#ifdef _WIN32
const std::string widget = "/widget64.dll";
const std::string packages = "/Lib/site-packages";
const std::string own_wheel = "/nvidia/widget/bin";
const std::string shared_wheel = "/nvidia/cu13/bin/x86_64";
const std::string conda_folder = "/Library/bin";
#else
const std::string widget = "/libwidget.so.1";
const std::string packages = "/lib/python3.12/site-packages";
const std::string own_wheel = "/nvidia/widget/lib";
const std::string shared_wheel = "/nvidia/cu13/lib";
const std::string conda_folder = "/lib";
#endif

} // namespace

TEST_CASE("a new library's order is: the binary's own environment, the active ones, the library path") {
    Machine machine;
    machine.library_path({"listed"});
    machine.environment["CONDA_PREFIX"] = machine / "conda";
    machine.environment["VIRTUAL_ENV"] = machine / "venv";
    machine.write("own/conda-meta/history", "");
    machine.move_subject("own" + packages + "/package/inner");
    const std::string worst_first[] = {"listed",
                                       "conda" + conda_folder,
                                       "conda" + packages + own_wheel,
                                       "venv" + packages + own_wheel,
                                       "venv" + packages + shared_wheel,
                                       "own" + conda_folder,
                                       "own" + packages + own_wheel};
    for (const std::string& folder : worst_first) {
        const std::string file = folder + widget;
        machine.write(file, fake());
        CHECK(machine.run({"described"})["path"] == "~/" + file);
    }
}

TEST_CASE("LateLibrary comes to environments last, unless it is told otherwise") {
    Machine machine;
    machine.environment["VIRTUAL_ENV"] = machine / "venv";
    const std::string wheel = "venv" + packages + own_wheel + widget;
    machine.write(wheel, fake());
    CHECK(machine.run({"late"})["path"] == "~/" + wheel);
    machine.write(system_folder + widget, fake());
    CHECK(machine.run({"late"})["path"] == "~/" + system_folder + widget);
    CHECK(machine.run({"late-environment-first"})["path"] == "~/" + wheel);
}

TEST_CASE("another major's wheel is left alone, and so is a relative environment") {
    Machine machine;
    machine.environment["VIRTUAL_ENV"] = machine / "venv";
    std::string later = shared_wheel;
    machine.write("venv" + packages + later.replace(later.find("13"), 2, "14") + widget, fake());
    machine.write("conda" + conda_folder + widget, fake());
    machine.environment["CONDA_PREFIX"] = "conda";
    const SubjectOutput seen = machine.run({"chdir=" + machine / "", "described"});
    CHECK(seen["status"] == "missing");
    CHECK_CONTAINS(seen["summary"], "Could not load Widget: no ");
    CHECK_CONTAINS(seen["advice"], "WIDGET_LIBRARY");
}

TEST_CASE("wheels above a binary count only if it is installed among them") {
    Machine machine;
    machine.write("target" + own_wheel + widget, fake());
    machine.write("target/conda-meta/history", "");
    machine.write("target" + conda_folder + widget, fake());
    machine.move_subject("target/package");
    CHECK(machine.run({"described"})["status"] == "missing");
    machine.write("target/package/__init__.py", "");
    CHECK(machine.run({"described"})["path"] == "~/target" + own_wheel + widget);
}

TEST_CASE("a library that needs a newer driver is not even loaded") {
    Machine machine;
    machine.write(system_folder + widget, fake({.tag = "widget"}));
    CHECK(machine.run({"described"})["status"] == "loaded"); // having no driver rules nothing out
    machine.install(system_folder, fake({.version = 12090}));
    const SubjectOutput seen = machine.run({"described"});
    CHECK_CONTAINS(seen["summary"], "is too new for the driver: it needs CUDA 13.0, and the driver supports 12.9");
    CHECK_CONTAINS(seen["advice"], "Update the NVIDIA driver, or use a build of this program");
    CHECK(seen.times("widget loaded") == 0);
    CHECK(seen.times("fake init") == 0);
}

TEST_CASE("a library that comes with the driver is taken from beside it, and not at all with CUDA off") {
    Machine machine;
    machine.write(system_folder + widget, fake());
    CHECK(machine.run({"with-driver"})["path"] == "~/" + system_folder + widget);
    machine.environment["LATECU_DRIVER"] = machine.install("named");
    machine.write("named" + widget, fake());
    CHECK(machine.run({"with-driver"})["path"] == "~/named" + widget);
    CHECK(machine.run({"disable", "with-driver"})["summary"] == "Could not load Widget: CUDA is turned off");
}
