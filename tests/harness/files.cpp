#include "tests/harness/path.hpp"
#include "tests/harness/test.hpp"

#include <fstream>
#include <iterator>
#include <random>

namespace fs = std::filesystem;

namespace test {

std::string beside_program(const std::string& relative) {
    return to_text((to_path(own_path()).parent_path() / to_path(relative)).lexically_normal());
}

std::string read_file(const std::string& path) {
    std::ifstream file(to_path(path), std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot read " + path);
    return {std::istreambuf_iterator<char>(file), {}};
}

TempDir::TempDir() {
    std::random_device random;
    do
        path_ = to_text(fs::temp_directory_path() / to_path("latecu tést " + std::to_string(random())));
    while (!fs::create_directory(to_path(path_)));
}

TempDir::~TempDir() {
    std::error_code ignored;
    fs::remove_all(to_path(path_), ignored);
}

std::string TempDir::write(const std::string& relative, const std::string& content) const {
    std::string path = *this / relative;
    fs::create_directories(to_path(path).parent_path());
    if (!(std::ofstream(to_path(path), std::ios::binary) << content))
        throw std::runtime_error("cannot write " + path);
    return path;
}

} // namespace test
