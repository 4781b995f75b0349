// What every test program shares: doctest, skips that say why, and child processes.
#pragma once

#include <doctest/doctest.h>

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace test {

/// Skips a test unless a condition holds: TEST_CASE("..." * test::Needs{"two devices", [] { return ...; }}).
/// The condition is asked in main(), and only for tests that are about to run.
struct Needs {
    const char* what;
    bool (*met)();

    void fill(doctest::detail::TestCase& test) const;
};

/// Variables to set for a child process; one without a value is removed.
using Environment = std::map<std::string, std::optional<std::string>>;

/// Runs the rest of the calling test in a process of its own, for tests that spoil the one they run in:
/// `if (!test::isolated()) return;`. The parent checks that the child passed and wrote nothing to standard error.
bool isolated(Environment environment = {});

struct Finished {
    int exit_code = 0; ///< 128 plus the signal's number if one ended the process
    std::string out;
    std::string err;
};

/// Runs a program (the first word is its path) to its end. All text is UTF-8.
/// Cross builds start it through the emulator that LATECU_TEST_EMULATOR names.
Finished run(const std::vector<std::string>& command, const Environment& environment = {});

/// The path of the running program.
std::string own_path();

/// The path of `relative`, seen from the folder that holds the running program.
std::string beside_program(const std::string& relative);

std::string read_file(const std::string& path);

/// A fresh folder, with a space and an accent in its name, that goes away with this object.
class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();

    const std::string& path() const { return path_; }
    std::string operator/(const std::string& relative) const { return path_ + '/' + relative; }

    /// Writes a file, making its folders, and returns its path.
    std::string write(const std::string& relative, const std::string& content) const;

private:
    std::string path_;
};

/// The message of the exception that `action` throws; fails the test if there is none.
template <class Action>
std::string error_of(Action&& action) {
    try {
        action();
    } catch (const std::exception& error) {
        return error.what();
    }
    FAIL_CHECK("expected an exception");
    return {};
}

} // namespace test

/// Checks that a string holds another, and shows both if not.
#define CHECK_CONTAINS(text, part) CHECK(doctest::String(std::string(text).c_str()) == doctest::Contains(part))

/// Checks that a statement throws an exception whose message holds `part`.
#define CHECK_ERROR(part, ...) CHECK_CONTAINS(test::error_of([&] { static_cast<void>(__VA_ARGS__); }), part)
