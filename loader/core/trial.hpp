// Keeps track of the libraries that searches have loaded only to try them out.
//
// Searches on several threads cannot exclude each other with a lock: one of them may run in a library's constructor,
// where it holds the dynamic linker's lock, which the others need. So they overlap, and each says what it is trying.
// Another search then does not take such a file for one that the process has chosen. It waits only if the dynamic
// linker, which binds a dependency to whatever is loaded under its name, would mix the files of two trials.
#pragma once

#include "loader/core/search.hpp"

namespace latecu::detail {

/// A library that a trial has loaded or is about to load.
struct LibraryClaim {
    String name;   ///< Its file name.
    String folder; ///< Of its real file, which tells two copies apart. Empty for the system's choice.
    String path;   ///< Of a candidate. Empty for a dependency, which is claimed by name.
    FileId file;

    const void* trial = nullptr;  ///< Null for a rejected candidate that could not be unloaded.
    const void* thread = nullptr; ///< Null then too.
    long process = 0;             ///< A forked child inherits the claims of threads that it does not have.
    LibraryClaim* next = nullptr;

    bool is_candidate() const noexcept { return !path.empty(); }
};

/// One candidate file, and the libraries that were loaded for it. Unless it is accepted, those are unloaded at the end.
class Trial {
public:
    Trial() = default;
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    ~Trial() { abandon(); }

    /// Each of these comes before the file is loaded. If it returns false, another thread's trial is in the way, and
    /// nothing more may be loaded.
    bool claim_candidate(const Attempt& attempt) noexcept;
    bool claim_dependency(std::string_view name, std::string_view folder) noexcept;

    bool is_blocked() const noexcept { return !blocked_.name.empty(); }

    /// Takes over a loaded dependency.
    void hold(void* library) noexcept;

    /// Unloads the dependencies and drops the claims. The candidate must have been unloaded.
    void abandon() noexcept;

    /// If the trial is blocked, abandons it and waits until it can be begun again. False if it was not blocked, or if
    /// the wait has reached its limit, which the attempt then says.
    bool wait_to_retry(Attempt& attempt) noexcept;

    /// Makes what was loaded the process's choice.
    void accept() noexcept;

    /// The limit of that wait, which only a check that hangs or a deadlock reaches. Only tests change it.
    static int patience_seconds;

private:
    bool add(LibraryClaim claim) noexcept;

    void* held_[64] = {}; ///< Any more stay loaded.
    std::size_t held_count_ = 0;
    String candidate_;     ///< Its path, once it is claimed.
    LibraryClaim blocked_; ///< The claim that was refused.
    std::int64_t deadline_ = 0;
};

/// Whether an inspected file, which goes by one of `names`, is loaded because the program or a search chose it. It is
/// not if another thread is trying it out, nor if a search rejected it and could not unload it.
bool is_loaded_for_good(const Attempt& attempt, std::span<const char* const> names) noexcept;

} // namespace latecu::detail
