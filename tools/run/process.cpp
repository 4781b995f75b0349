#include "process.hpp"

#include <array>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace latecu::run {
namespace {

int checked(int result) {
    if (result < 0)
        throw std::system_error(errno, std::generic_category(), "cannot start a process");
    return result;
}

/// All but those of job control, which stop and resume this process together with the program.
sigset_t signals_to_catch() {
    sigset_t signals;
    ::sigfillset(&signals);
    for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT})
        ::sigdelset(&signals, signal);
    return signals;
}

} // namespace

ProcessTree::ProcessTree(std::vector<std::string> command) : signals_(signals_to_catch()) {
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (std::string& word : command)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);

    // The child sends the reason if exec fails. Otherwise the pipe just closes.
    std::array<int, 2> pipe{};
    checked(::pipe2(pipe.data(), O_CLOEXEC));
    // Left ignored by our own parent, SIGCHLD would throw the program's status away.
    const auto on_child_exit = std::signal(SIGCHLD, SIG_DFL);
    sigset_t original_mask;
    ::sigprocmask(SIG_BLOCK, &signals_, &original_mask);
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);

    program_ = checked(::fork());
    if (program_ == 0) {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL); // SIGKILL cannot be passed on.
        std::signal(SIGCHLD, on_child_exit);
        ::sigprocmask(SIG_SETMASK, &original_mask, nullptr);
        ::execvp(arguments[0], arguments.data());
        const int code = errno;
        [[maybe_unused]] const auto written = ::write(pipe[1], &code, sizeof code);
        ::_exit(127);
    }
    ::close(pipe[1]);
    int code = 0;
    const bool has_failed = ::read(pipe[0], &code, sizeof code) > 0;
    ::close(pipe[0]);
    if (has_failed)
        throw StartError{code};
}

void ProcessTree::wait(std::chrono::milliseconds limit) {
    const timespec timeout{.tv_sec = limit.count() / 1000, .tv_nsec = limit.count() % 1000 * 1'000'000};
    siginfo_t signal{};
    if (::sigtimedwait(&signals_, &signal, &timeout) > 0 && signal.si_signo != SIGCHLD)
        pass_on(signal);
    reap();
}

void ProcessTree::pass_on(const siginfo_t& signal) {
    const int number = signal.si_signo;
    was_interrupted_ |= number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    // A terminal's keys signal the whole foreground group, so the program has those already.
    const bool is_from_terminal =
        signal.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT || number == SIGWINCH);
    // Our own write to a closed pipe is no concern of the program's, and nor is a signal that it sent to its group.
    const bool is_from_us = signal.si_code == SI_USER && (signal.si_pid == ::getpid() || signal.si_pid == program_);
    if (!status_ && !is_from_terminal && !is_from_us)
        ::kill(program_, number);
}

void ProcessTree::reap() {
    int status = 0;
    pid_t ended = 0;
    while ((ended = ::waitpid(-1, &status, WNOHANG)) > 0)
        if (ended == program_ && !status_)
            status_ = status;
    is_empty_ = ended < 0;
}

void die_by_signal(int signal) {
    ::prctl(PR_SET_DUMPABLE, 0); // A core dump of ours would replace the program's.
    std::signal(signal, SIG_DFL);
    sigset_t only;
    ::sigemptyset(&only);
    ::sigaddset(&only, signal);
    ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(signal);
    ::_exit(128 + signal); // A container's first process cannot signal itself.
}

} // namespace latecu::run
