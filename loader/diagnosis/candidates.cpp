#include "loader/diagnosis/candidates.hpp"

#include "loader/search/messages.hpp"

namespace latecu::detail {

std::vector<Candidate> candidates_of(const Attempt* attempts) {
    // Counted first, since the code for a vector that grows would be in every program.
    std::size_t count = 0;
    for (const Attempt* attempt = attempts; attempt; attempt = attempt->next)
        ++count;
    std::vector<Candidate> candidates(count);
    for (Candidate& candidate : candidates) {
        candidate = {attempts->path.c_str(), attempts->origin, attempts->outcome, outcome_phrase(*attempts).c_str()};
        attempts = attempts->next;
    }
    return candidates;
}

} // namespace latecu::detail
