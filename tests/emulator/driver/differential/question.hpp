// Questions that a GPU and the emulated devices must answer alike. Each answer is one line of gpu-answers.txt.
#pragma once

#include "rig.hpp"

#include <functional>

namespace differential {

struct Question {
    std::string name; ///< It has no colon.
    std::function<std::string(Rig&)> ask;
};
using Questions = std::vector<Question>;

/// Questions that share a context. The names of all of them begin with the topic's.
struct Topic {
    const char* name;
    Questions (*questions)();
};

Questions capture_questions();
Questions waiting_questions();
Questions memory_questions();
Questions module_questions();
Questions context_questions();
Questions graph_questions();
Questions node_questions();
Questions edge_questions();
Questions event_node_questions();
Questions conditional_questions();
Questions allocation_questions();
Questions array_questions();
Questions seeded_questions();
Questions cluster_questions();
Questions fault_questions();

inline constexpr Topic topics[] = {{"capture", capture_questions},
                                   {"waiting", waiting_questions},
                                   {"memory", memory_questions},
                                   {"module", module_questions},
                                   {"context", context_questions},
                                   {"graph", graph_questions},
                                   {"allocation", allocation_questions},
                                   {"node", node_questions},
                                   {"edge", edge_questions},
                                   {"event", event_node_questions},
                                   {"conditional", conditional_questions},
                                   {"array", array_questions},
                                   {"seeded", seeded_questions},
                                   {"cluster", cluster_questions},
                                   {"fault", fault_questions}};

/// Collects the words of an answer: results, numbers and text.
class Answer {
public:
    Answer& operator<<(const std::string& word) {
        (text_ += text_.empty() ? "" : " ") += word;
        return *this;
    }
    Answer& operator<<(long long number) { return *this << std::to_string(number); }

    operator std::string() const { return text_; }

private:
    std::string text_;
};

} // namespace differential
