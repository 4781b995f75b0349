// Questions that NVIDIA's runtime and latecu's must answer alike. Each answer is one line of gpu-answers-13.txt.
#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

namespace differential {

/// Collects the words of an answer: codes, numbers and text.
class Answer {
public:
    Answer& operator<<(const std::string& word) {
        (text_ += text_.empty() ? "" : " ") += word;
        return *this;
    }
    template <class Number>
        requires std::is_integral_v<Number> || std::is_enum_v<Number>
    Answer& operator<<(Number number) {
        return *this << std::to_string(static_cast<long long>(number));
    }

    const std::string& text() const { return text_; }

private:
    std::string text_;
};

struct Question {
    std::string name; ///< It has no colon.
    /// An empty answer means that the question does not arise.
    std::function<void(Answer&)> ask;
    /// Whether it needs a process that has not used CUDA, or leaves one that nothing else can use.
    bool has_own_process = false;
    /// Each topic starts in a new process, so its answers are the same when it is asked alone.
    std::string topic;
};

class Questions {
public:
    void add(std::string name, std::function<void(Answer&)> ask) {
        all.push_back({std::move(name), std::move(ask), false, topic});
    }
    void add_with_own_process(std::string name, std::function<void(Answer&)> ask) {
        all.push_back({std::move(name), std::move(ask), true, topic});
    }

    std::string topic; ///< Of those that are added next.
    std::vector<Question> all;
};

void add_device_questions(Questions& questions);
void add_memory_questions(Questions& questions);
void add_copy_questions(Questions& questions);
void add_kernel_questions(Questions& questions);
void add_stream_questions(Questions& questions);
void add_graph_questions(Questions& questions);
void add_texture_questions(Questions& questions);
void add_interop_questions(Questions& questions);
void add_graphics_questions(Questions& questions);
void add_lifetime_questions(Questions& questions);

/// Asks them in child processes, and passes on each answer in order. One that ends its process is answered "crash".
void ask_all(const std::vector<Question>& questions,
             const std::function<void(const Question&, const std::string& answer)>& on_answer);

} // namespace differential
