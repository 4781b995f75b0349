#include "tests/harness/test.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

extern char** environ; // Only glibc's headers declare it.

namespace test {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words)
        pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> variables_with(const Environment& changes) {
    std::vector<std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry)
        if (const std::string variable = *entry; !changes.contains(variable.substr(0, variable.find('='))))
            variables.push_back(variable);
    for (const auto& [name, value] : changes)
        if (value)
            variables.push_back(name + '=' + *value);
    return variables;
}

} // namespace

std::string own_path() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

Finished run(const std::vector<std::string>& command, const Environment& environment) {
    std::vector<std::string> words = command;
    if (const char* emulator = std::getenv("LATECU_TEST_EMULATOR"))
        words.insert(words.begin(), emulator);
    std::vector<std::string> variables = variables_with(environment);

    const TempDir folder;
    const std::string out = folder / "out";
    const std::string err = folder / "err";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
    pid_t child = 0;
    const int error = posix_spawnp(&child, words[0].c_str(), &actions, nullptr, null_terminated(words).data(),
                                   null_terminated(variables).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw std::system_error(error, std::generic_category(), "cannot start " + words[0]);

    int status = 0;
    waitpid(child, &status, 0);
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read_file(out), read_file(err)};
}

} // namespace test
