// The GPU's answers, as text.
#pragma once

#include "trial.hpp"

#include <deque>
#include <iosfwd>
#include <map>

namespace differential {

/// A line for each key, with a word for each subject in the order in which they are tried: a digest of its results.
/// An approximate form has a line of its own, with some of the results themselves.
class Recording {
public:
    Recording() = default;
    explicit Recording(std::istream& in);
    void write(std::ostream& out) const;

    void add(const Subject& subject, Values results);
    /// Compares with the key's next words, and uses them up. Returns what differs, or nothing.
    std::string compare(const Subject& subject, Values input, Values results);

private:
    std::map<std::string, std::deque<std::uint64_t>> lines_;
};

} // namespace differential
