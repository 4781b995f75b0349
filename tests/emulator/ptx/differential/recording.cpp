// Reads, writes and compares the recording of a GPU's answers.
#include "recording.hpp"
#include "tolerance.hpp"

#include "support/text.hpp"

#include <sstream>

namespace differential {
namespace {

using latecu::detail::text;

constexpr std::size_t sample_count = 128, words_a_row = 12;

// The first cases are edges, and the last are not.
std::size_t sampled_case(std::size_t sample) {
    return sample < 32 ? sample : case_count - sample_count + sample;
}

std::uint64_t digest_of(Values results) {
    std::uint64_t digest = 0;
    for (const std::uint64_t *next = results.data(), *end = next + results.size(); next != end; ++next) {
        digest = (digest ^ *next) * 0x9E3779B97F4A7C15 + 1;
        digest ^= digest >> 29;
    }
    return digest >> 32;
}

} // namespace

Recording::Recording(std::istream& in) {
    for (std::string line, key; std::getline(in, line);) {
        std::istringstream words(line);
        if (!line.starts_with('#') && words >> key)
            for (std::uint64_t word = 0; words >> std::hex >> word;)
                lines_[key].push_back(word);
    }
}

void Recording::write(std::ostream& out) const {
    for (const auto& [key, words] : lines_)
        for (std::size_t i = 0; i < words.size(); ++i)
            out << (i % words_a_row == 0 ? key : "") << text(" {:x}", words[i])
                << ((i + 1) % words_a_row == 0 || i + 1 == words.size() ? "\n" : "");
}

void Recording::add(const Subject& subject, Values results) {
    auto& words = lines_[subject.key];
    if (!subject.is_approximate)
        return words.push_back(digest_of(results));
    for (std::size_t sample = 0; sample < sample_count; ++sample)
        words.push_back(results[sampled_case(sample)]);
}

std::string Recording::compare(const Subject& subject, Values input, Values results) {
    auto& words = lines_[subject.key];
    if (words.size() < (subject.is_approximate ? sample_count : 1))
        return "it has not been recorded";
    const auto next = [&] {
        const std::uint64_t word = words.front();
        words.pop_front();
        return word;
    };
    if (!subject.is_approximate)
        return next() == digest_of(results) ? "" : "its results differ from the GPU's";

    std::string differences;
    for (std::size_t sample = 0; sample < sample_count; ++sample) {
        const std::size_t i = sampled_case(sample);
        if (const std::uint64_t recorded = next(); !is_close(subject, input[i], results[i], recorded))
            differences += text("{:x} gives {:x}, and {:x} on the GPU; ", input[i], results[i], recorded);
    }
    return differences;
}

} // namespace differential
