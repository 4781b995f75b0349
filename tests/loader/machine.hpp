// A machine made for one test: a file tree that stands in for the system's, and a process that runs on it.
#pragma once

#include "tests/harness/test.hpp"
#include "tests/loader/fake.hpp"

#include <cstdlib>

namespace test {

#ifdef _WIN32
inline const std::string driver_name = "nvcuda.dll";
inline const std::string system_folder = "System32";
#else
inline const std::string driver_name = "libcuda.so.1";
inline const std::string system_folder = "usr/lib";
#endif

/// The bytes of the purpose-built library "driver", "needy" or "helper", with these settings.
std::string fake(const Fake& settings = {}, const std::string& kind = "driver");

/// A library that answers as NVIDIA's link stub does.
std::string fake_stub();

/// The library with one of its symbols misspelt.
std::string without_symbol(std::string library, const std::string& symbol);

/// What the subject printed. Paths have forward slashes, and "~" for the machine's root.
struct SubjectOutput {
    std::multimap<std::string, std::string> facts;

    std::vector<std::string> all(const std::string& key) const;

    /// The last value printed under a key.
    std::string operator[](const std::string& key) const;

    /// How often an event happened before the end of `main`.
    int times(const std::string& event) const;

    /// The line for a candidate, as "outcome|origin|path|detail", or "not listed".
    std::string candidate(const std::string& path) const;
    std::string outcome(const std::string& path) const;
};

class Machine {
public:
    Machine();

    /// The absolute path of a place in the tree.
    std::string operator/(const std::string& relative) const { return tree_ / relative; }

    std::string write(const std::string& relative, const std::string& content) const {
        return tree_.write(relative, content);
    }

    /// Writes a driver into a folder, and returns its path.
    std::string install(const std::string& folder, const std::string& library = fake()) const {
        return write(folder + '/' + driver_name, library);
    }

    /// Writes `name` as NVIDIA's installer would: a file with the release in its name, and a link to it.
    std::string install_release(const std::string& folder, const std::string& release,
                                const std::string& library = fake(), const std::string& name = driver_name) const;

    void link(const std::string& relative, const std::string& target) const;
    void load_kernel_module(const std::string& release) const { write("sys/module/nvidia/version", release + '\n'); }

    /// Sets LD_LIBRARY_PATH, or PATH on Windows, to folders of the tree.
    void library_path(const std::vector<std::string>& folders);

    /// Makes later runs use a copy of the subject in a folder of the tree, and returns its path.
    std::string move_subject(const std::string& folder);

    /// Makes later runs use another of the build's programs as the subject.
    void use_subject(const std::string& program);
    void link_cpu_device() { use_subject("latecu-loader-subject-cpu"); }

    /// Runs the subject, and checks that it ended well and wrote nothing to standard error.
    SubjectOutput run(const std::vector<std::string>& steps = {"probe"}) const;

    Environment environment;
    std::vector<std::string> launcher; ///< The words of a command that come before the subject.
    bool real_system = false;          ///< Whether the subject sees the real system's fixed paths, not the tree's.

private:
    TempDir tree_;
    std::string subject_;
};

/// For what an emulator does not pass on: resource limits, setgid, the host's own libraries.
inline const Needs native{"a run without an emulator", [] { return std::getenv("LATECU_TEST_EMULATOR") == nullptr; }};

} // namespace test
