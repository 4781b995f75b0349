// Where the tests of NVIDIA's libraries find their stand-ins.
#pragma once

#include "tests/harness/test.hpp"

namespace test {

inline const bool on_windows = std::string_view(FAKE_SUFFIX) == ".dll";
inline const std::string search_variable = on_windows ? "PATH" : "LD_LIBRARY_PATH";

inline std::string fake(const std::string& name) {
    return beside_program("../fakes/fake-" + name + FAKE_SUFFIX);
}

inline std::string simulator_of(const std::string& cuda_version) {
    return beside_program("../sim/" + cuda_version + (on_windows ? "/nvcuda.dll" : "/libcuda.so.1"));
}

/// Folders on the library path, in the order in which they are added, with a copy of a stand-in each.
class LibraryPath {
public:
    void add(const std::string& fake_name, const std::string& file_name, const std::string& dll_name) {
        const std::string folder = "folder " + std::to_string(++count_);
        root_.write(folder + '/' + (on_windows ? dll_name : file_name), read_file(fake(fake_name)));
        list_ += (list_.empty() ? "" : on_windows ? ";" : ":") + root_ / folder;
    }

    const std::string& list() const { return list_; }

private:
    TempDir root_;
    std::string list_;
    int count_ = 0;
};

} // namespace test
