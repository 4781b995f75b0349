// system.hpp with fork and pipes.
#include "system.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

namespace latecu::command {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

int checked(int result) {
    if (result < 0)
        throw std::system_error(errno, std::generic_category());
    return result;
}

void write_all(int file, std::string_view bytes) {
    while (!bytes.empty()) {
        const auto written = ::write(file, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR)
            return;
        bytes.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
    }
}

/// From the child to the parent, which never blocks on it.
class Pipe {
public:
    Pipe() {
        std::array<int, 2> raw{};
        checked(::pipe(raw.data()));
        // If this program was started with a standard stream closed, the pipe has just taken its number.
        reader_ = checked(::fcntl(raw[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
        writer_ = checked(::fcntl(raw[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
        for (const int file : raw)
            ::close(file);
        checked(::fcntl(reader_, F_SETFL, O_NONBLOCK));
    }
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe() {
        ::close(reader_);
        ::close(writer_);
    }

    int reader() const { return reader_; }
    int writer() const { return writer_; }

    /// Reads what is waiting, up to a limit, so that a child that never stops writing cannot hold off the timeout.
    std::string read() const {
        std::string bytes;
        std::array<char, 16384> block;
        while (bytes.size() < (std::size_t{2} << 20)) {
            const auto count = ::read(reader_, block.data(), block.size());
            if (count <= 0)
                break;
            bytes.append(block.data(), static_cast<std::size_t>(count));
        }
        return bytes;
    }

private:
    int reader_ = -1;
    int writer_ = -1;
};

[[noreturn]] void be_child(const std::function<void(const Send&)>& work, const Pipe& messages,
                           const Pipe& chatter) noexcept {
#ifdef __linux__
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    // A child stuck in the kernel outlives us, and must not hold open the streams that our caller waits on.
    ::dup2(chatter.writer(), STDOUT_FILENO);
    ::dup2(chatter.writer(), STDERR_FILENO);
    work([&](std::string_view bytes) { write_all(messages.writer(), bytes); });
    std::fflush(nullptr);
    // The driver's exit handlers are one more place to hang, and have nothing to add.
    ::_exit(0);
}

std::string describe(int status) {
    if (!WIFSIGNALED(status))
        return "exit status " + std::to_string(WEXITSTATUS(status));
    return "signal " + std::to_string(WTERMSIG(status)) + ", " + ::strsignal(WTERMSIG(status));
}

/// Collects the child's output until it ends or time is up. The end of a pipe says nothing, since the driver may
/// close it or hand it to a process of its own.
std::optional<int> follow(pid_t child, const Pipe& messages, const Pipe& chatter, Seconds limit,
                          std::string& received) {
    const auto start = Clock::now();
    for (;;) {
        int status = 0;
        const bool ended = ::waitpid(child, &status, WNOHANG) == child;
        received += messages.read();
        write_all(STDERR_FILENO, chatter.read());
        if (ended)
            return status;
        if (Clock::now() - start >= limit)
            return std::nullopt;
        std::array<pollfd, 2> pipes{{{messages.reader(), POLLIN, 0}, {chatter.reader(), POLLIN, 0}}};
        ::poll(pipes.data(), pipes.size(), 5);
    }
}

} // namespace

ChildOutcome run_in_child(const std::function<void(const Send&)>& work, Seconds limit) try {
    // Left ignored by our own parent, SIGCHLD would throw the child's status away.
    std::signal(SIGCHLD, SIG_DFL);
    const Pipe messages;
    const Pipe chatter;
    const pid_t child = checked(::fork());
    if (child == 0)
        be_child(work, messages, chatter);

    // Passing on what the driver prints must not end this process before its report.
    const auto on_broken_pipe = std::signal(SIGPIPE, SIG_IGN);
    ChildOutcome outcome;
    if (const auto status = follow(child, messages, chatter, limit, outcome.received)) {
        outcome.end = ChildOutcome::End::ended;
        outcome.detail = describe(*status);
    } else {
        outcome.end = ChildOutcome::End::timed_out;
        ::kill(child, SIGKILL);
        // A process in an uninterruptible call to the kernel module may never die.
        follow(child, messages, chatter, Seconds(1), outcome.received);
    }
    std::signal(SIGPIPE, on_broken_pipe);
    return outcome;
} catch (const std::system_error& error) {
    return {.detail = error.code().message()};
}

std::vector<std::string> utf8_arguments(int argc, char** argv) {
    return {argv + (argc > 0 ? 1 : 0), argv + argc};
}

bool prepare_terminal() {
    const char* kind = std::getenv("TERM");
    return ::isatty(STDOUT_FILENO) != 0 && !(kind && std::strcmp(kind, "dumb") == 0);
}

} // namespace latecu::command
