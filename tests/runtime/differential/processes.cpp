// Asks questions in child processes, since a bad argument may crash a runtime or leave its device unusable.
#include "question.hpp"
#include "scene.hpp"

#include <cstdio>
#include <cstdlib>
#include <span>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace differential {
namespace {

constexpr unsigned seconds_for_a_question = 30;

/// Writes a line for each question, for as long as the process is fit to answer.
void answer_some(std::span<const Question> questions, int output) {
    for (const Question& question : questions) {
        if (&question != questions.data() && (question.has_own_process || question.topic != questions.front().topic))
            return;
        alarm(seconds_for_a_question);
        Answer answer;
        try {
            question.ask(answer);
        } catch (const SceneFailed& failure) {
            answer << "scene" << failure.code;
        }
        const bool can_go_on = !question.has_own_process && clear_scene();
        if (!can_go_on && !question.has_own_process)
            answer << "fault";
        dprintf(output, "%s\n", answer.text().c_str());
        if (!can_go_on)
            return;
    }
}

} // namespace

void ask_all(const std::vector<Question>& questions,
             const std::function<void(const Question&, const std::string&)>& on_answer) {
    for (std::span left(questions); !left.empty();) {
        int ends[2];
        const pid_t child = pipe(ends) == 0 ? fork() : -1;
        if (child < 0)
            throw std::system_error(errno, std::generic_category(), "cannot start a process");
        if (child == 0) {
            answer_some(left, ends[1]);
            _exit(0);
        }
        const auto take = [&](const std::string& answer) {
            on_answer(left.front(), answer);
            left = left.subspan(1);
        };
        close(ends[1]);
        std::FILE* const answers = fdopen(ends[0], "r");
        for (char line[8192]; std::fgets(line, sizeof line, answers) != nullptr;)
            take(std::string(line, std::string_view(line).find('\n')));
        std::fclose(answers);
        int status = 0;
        waitpid(child, &status, 0);
        if (status != 0 && !left.empty())
            take("crash");
    }
}

} // namespace differential
