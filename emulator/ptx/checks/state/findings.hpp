// Collects what the checks find in a launch, and counts the repeats.
#pragma once

#include "../../host/access.hpp"
#include "../../host/fault.hpp"

#include <algorithm>
#include <map>

namespace latecu::ptx {

class Findings {
public:
    /// Counts a mistake that is made at an instruction, or between two in either order. `describe` gives its Finding,
    /// and is called only the first time.
    template <class Describe>
    void add(Finding::Kind kind, Site site, Site other, const Describe& describe) {
        const Key key{kind, std::min(site, other), std::max(site, other)};
        if (!entries_.empty() && entries_[last_].key == key) {
            ++entries_[last_].finding.count;
        } else if (const auto known = places_.find(key); known != places_.end()) {
            ++entries_[last_ = known->second].finding.count;
        } else {
            entries_.push_back({key, describe()});
            places_[key] = last_ = entries_.size() - 1;
        }
    }

    bool empty() const { return entries_.empty(); }
    /// One for each place in the source, however many instructions it was compiled to. A finding that only follows from
    /// another is left out.
    std::vector<Finding> list() const;

private:
    struct Key {
        auto operator<=>(const Key&) const = default; // NOLINT(modernize-use-nullptr): it means the 0 in `<=> 0`.

        Finding::Kind kind;
        Site first, second;
    };
    struct Entry {
        Key key;
        Finding finding;
    };

    std::vector<Entry> entries_;
    std::map<Key, std::size_t> places_; ///< Into `entries_`.
    std::size_t last_ = 0;
};

} // namespace latecu::ptx
