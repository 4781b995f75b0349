#include "recording.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <sstream>

namespace sampling {
namespace {

constexpr double steps = 0xFFF;
constexpr std::size_t digits = 3;

} // namespace

std::string summarize(const Family& family, std::span<const std::uint32_t> results) {
    if (family.tolerance == 0) {
        std::uint64_t digest = 0;
        for (const std::uint32_t word : results)
            digest = std::rotl((digest + word + 1) * 0x9E3779B97F4A7C15, 29);
        return fmt::format("{:06x}", digest * 0x9E3779B97F4A7C15 >> 40);
    }
    std::string values;
    for (std::size_t i = 0; i < results.size(); i += 4) {
        const auto value = std::bit_cast<float>(results[i]);
        if (!(value >= 0 && value <= 1))
            return "outside-0-to-1";
        values += fmt::format("{:03x}", std::lround(value * steps));
    }
    return values;
}

double distance(const Family& family, const std::string& first, const std::string& second) {
    if (family.tolerance == 0 || first.size() != second.size())
        return first == second ? 0 : HUGE_VAL;
    double most = 0;
    for (std::size_t i = 0; i < first.size(); i += digits) {
        const auto value = [&](const std::string& summary) {
            return std::stoi(summary.substr(i, digits), nullptr, 16);
        };
        most = std::fmax(most, std::abs(value(first) - value(second)) / steps);
    }
    return most;
}

std::string format_recording(const Family& family, std::span<const std::string> summaries) {
    std::string text, line = family.name;
    for (const std::string& summary : summaries) {
        if (line.size() + 1 + summary.size() > 120) {
            text += line + '\n';
            line = family.name;
        }
        line += ' ' + summary;
    }
    return text + line + '\n';
}

std::map<std::string, std::vector<std::string>> parse_recording(std::string_view text) {
    std::map<std::string, std::vector<std::string>> recording;
    std::istringstream lines{std::string(text)};
    for (std::string line, name; std::getline(lines, line);) {
        std::istringstream words(line);
        if (words >> name && name != "#")
            for (std::string word; words >> word;)
                recording[name].push_back(word);
    }
    return recording;
}

} // namespace sampling
