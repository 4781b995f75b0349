// The findings of a process or of a whole run: each place once, with a count.
#pragma once

#include "emulator/findings/entry.hpp"

#include <unordered_map>

namespace latecu::findings {

class Log {
public:
    /// True if its place is new. Otherwise it only adds to that place's count.
    bool add(const Entry& entry);
    /// Adds to the count of a place, if it has one such.
    void repeat(Fingerprint place, std::uint64_t count);

    /// In the order in which they were first found, suppressed ones too.
    const std::vector<Entry>& entries() const { return entries_; }
    /// How many places there are that are not suppressed.
    std::size_t size() const { return entries_.size() - suppressed_; }

    /// "summary: 2 findings, and 1 suppressed", and an indented line for each. It does not end in a line feed.
    std::string summary() const;

private:
    std::vector<Entry> entries_;
    std::unordered_map<Fingerprint, std::size_t> indexes_;
    std::size_t suppressed_ = 0;
};

/// "1 finding", "2 findings".
std::string count_findings(std::size_t count);

} // namespace latecu::findings
