// Asks the runtime that it is linked with every question, and fails unless it answers as NVIDIA's did on a GPU.
//
//     latecu-runtime-differential-13 [TEXT]             compares, for a topic or the names that contain the text
//     latecu-runtime-differential-13 --record [TEXT]    prints the answers; docs/testing.md says how to renew the files
#include "question.hpp"

#include "emulated_answers.h"
#include "gpu_answers_12.h"
#include "gpu_answers_13.h"
#include "our_answers.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <span>
#include <sstream>

namespace {

using namespace differential;

/// A name may have several answers.
std::multimap<std::string, std::string> lines_of(std::span<const unsigned char> file) {
    std::multimap<std::string, std::string> answers;
    std::istringstream lines(std::string(file.begin(), file.end()));
    for (std::string line; std::getline(lines, line);)
        if (const std::size_t colon = line.find(": "); colon != line.npos && !line.starts_with('#'))
            answers.emplace(line.substr(0, colon), line.substr(colon + 2, line.find('\r') - colon - 2));
    return answers;
}

constexpr std::pair<const char*, void (*)(Questions&)> topics[] = {
    {"devices", add_device_questions},   {"memory", add_memory_questions},   {"copies", add_copy_questions},
    {"launches", add_kernel_questions},  {"streams", add_stream_questions},  {"graphs", add_graph_questions},
    {"textures", add_texture_questions}, {"interop", add_interop_questions}, {"graphics", add_graphics_questions},
    {"lifetime", add_lifetime_questions}};

/// Those of a topic, or else those whose names contain the text.
std::vector<Question> questions_about(std::string_view text) {
    Questions questions;
    for (const auto& [topic, add] : topics) {
        questions.topic = topic;
        add(questions);
    }
    const bool is_topic = std::ranges::count(questions.all, text, &Question::topic) != 0;
    std::erase_if(questions.all, [&](const Question& each) {
        return is_topic ? each.topic != text : each.name.find(text) == std::string::npos;
    });
    return questions.all;
}

bool is_emulated() {
    const auto ask = [](Answer& answer) {
        cudaDeviceProp properties{};
        cudaGetDeviceProperties(&properties, 0);
        answer << properties.name;
    };
    std::string name;
    ask_all({{"", ask}}, [&](const Question&, const std::string& answer) { name = answer; });
    return name.starts_with("latecu");
}

bool has_code(const std::string& answer, cudaError_t code) {
    return (' ' + answer + ' ').find(' ' + std::to_string(code) + ' ') != std::string::npos;
}

void record(std::string_view text) {
    ask_all(questions_about(text), [](const Question& question, const std::string& answer) {
        if (!answer.empty())
            std::cout << question.name << ": " << answer << std::endl;
    });
}

bool compare(std::string_view text) {
    // The file for CUDA 12 has only the answers that differ from CUDA 13's.
    std::map<std::string, std::string> nvidias;
    if (CUDART_VERSION < 13000)
        nvidias.merge(lines_of(gpu_answers_12));
    nvidias.merge(lines_of(gpu_answers_13));
    auto allowed = lines_of(our_answers);
    const bool emulated = is_emulated();
    if (emulated)
        allowed.merge(lines_of(emulated_answers));
    const auto is_allowed = [&](const std::string& name, const std::string& answer) {
        const auto [first, last] = allowed.equal_range(name);
        return std::any_of(first, last, [&](const auto& line) { return line.second == answer; });
    };

    // Where NVIDIA's runtime crashes, there is no answer to keep to.
    std::vector<Question> questions = questions_about(text);
    std::erase_if(questions, [&](const Question& each) { return nvidias[each.name] == "crash"; });

    int same = 0, listed = 0, not_modelled = 0, unknown = 0, different = 0;
    ask_all(questions, [&](const Question& question, const std::string& answer) {
        const std::string& expected = nvidias[question.name];
        if (answer == expected) {
            same += answer.empty() ? 0 : 1;
        } else if (is_allowed(question.name, answer)) {
            ++listed;
        } else if (emulated && has_code(answer, cudaErrorNotSupported)) {
            ++not_modelled;
        } else if (has_code(expected, cudaErrorCallRequiresNewerDriver) && answer != "crash") {
            ++unknown; // The driver that was recorded is older than this one.
        } else {
            ++different;
            std::cout << question.name << "\n  here:     " << answer << "\n  NVIDIA's: " << expected << std::endl;
        }
    });
    std::cout << same << " answers are NVIDIA's, " << listed << " differ as listed, " << not_modelled
              << " are not modelled, " << unknown << " were not recorded, and " << different << " are wrong\n";
    // A device that refused everything would otherwise pass.
    return different == 0 && (text.empty() ? same > not_modelled : !questions.empty());
}

} // namespace

int main(int argc, char** argv) try {
    const std::string_view first = argc > 1 ? argv[1] : "";
    if (first != "--record")
        return compare(first) ? 0 : 1;
    record(argc > 2 ? argv[2] : "");
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
