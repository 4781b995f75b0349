// The GPU's answers as text: lines that start with a family's name, and then have a word for each of its cases.
#pragma once

#include "cases.hpp"

#include <map>
#include <string_view>

namespace sampling {

/// A digest of the results. For a family with a tolerance, each thread's first channel, in three hexadecimal digits.
std::string summarize(const Family& family, std::span<const std::uint32_t> results);

/// How far apart two summaries are, to hold against the family's tolerance. Infinite for digests that differ.
double distance(const Family& family, const std::string& first, const std::string& second);

std::string format_recording(const Family& family, std::span<const std::string> summaries);
std::map<std::string, std::vector<std::string>> parse_recording(std::string_view text);

} // namespace sampling
