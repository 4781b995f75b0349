#include "findings.hpp"

#include <set>

namespace latecu::ptx {
namespace {

using Kind = Finding::Kind;

std::string lines_of(const std::vector<StackFrame>& stack) {
    std::string lines;
    for (const StackFrame& frame : stack)
        lines += frame.file + ':' + std::to_string(frame.file.empty() ? frame.ptx_line : frame.line) + '\n';
    return lines;
}

// An uninitialised value is one mistake, wherever it is used.
std::tuple<Kind, std::string, std::string> place_of(const Finding& finding) {
    const bool has_two_sides = finding.other && finding.kind != Kind::unwritten && finding.kind != Kind::absent_lane;
    const std::string own = lines_of(finding.stack), other = has_two_sides ? lines_of(finding.other->stack) : "";
    return {finding.kind, std::min(own, other), std::max(own, other)};
}

} // namespace

std::vector<Finding> Findings::list() const {
    std::set<Site> racing;
    for (const auto& [key, finding] : entries_)
        if (key.kind == Kind::race)
            racing.insert({key.first, key.second});

    std::vector<Finding> all;
    std::map<std::tuple<Kind, std::string, std::string>, std::size_t> by_place;
    for (const auto& [key, finding] : entries_) {
        // A read that wins a race finds nothing written, and one that waits for no copy races with it too.
        if ((key.kind == Kind::unwritten && racing.contains(key.first)) ||
            (key.kind == Kind::race && places_.contains({Kind::early_read, key.first, key.second})))
            continue;
        if (const auto [known, is_new] = by_place.try_emplace(place_of(finding), all.size()); is_new)
            all.push_back(finding);
        else
            all[known->second].count += finding.count;
    }
    return all;
}

} // namespace latecu::ptx
