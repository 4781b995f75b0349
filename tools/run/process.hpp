// Starts the program, passes signals on to it, and learns how it ended.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace latecu::run {

/// The program could not be started.
struct StartError {
    int code; ///< An errno.
};

/// The program and its descendants. This process adopts those that lose their parent.
class ProcessTree {
public:
    /// Finds the program as a shell would. Throws StartError.
    explicit ProcessTree(std::vector<std::string> command);

    /// Waits until a signal comes or a child ends, or at most for `limit`.
    void wait(std::chrono::milliseconds limit);

    /// As waitpid gives it, once the program itself has ended.
    std::optional<int> status() const { return status_; }
    bool is_empty() const { return is_empty_; }
    /// Whether a signal has asked this process to end.
    bool was_interrupted() const { return was_interrupted_; }

private:
    void pass_on(const siginfo_t& signal);
    void reap();

    sigset_t signals_{};
    pid_t program_ = 0;
    std::optional<int> status_;
    bool is_empty_ = false;
    bool was_interrupted_ = false;
};

/// Ends this process by a signal, as the program was, so that its parent sees the same.
[[noreturn]] void die_by_signal(int signal);

} // namespace latecu::run
