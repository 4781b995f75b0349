#include "loader/core/trial.hpp"

#include "loader/core/lock.hpp"
#include "loader/core/os.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <new>

namespace latecu::detail {

constinit int Trial::patience_seconds = 30;

namespace {

constinit ForkSafeLock lock;
constinit LibraryClaim* claims = nullptr;    ///< Of all trials. Guarded by the lock.
constinit std::atomic<unsigned> changes = 0; ///< Counts the changes to that list.

/// Each thread has an errno of its own.
const void* this_thread_id() noexcept {
    return &errno;
}

template <class Predicate>
bool any_claim(Predicate matches) noexcept {
    for (const LibraryClaim* claim = claims; claim; claim = claim->next)
        if (matches(*claim))
            return true;
    return false;
}

template <class Predicate>
void erase_claims(Predicate matches) noexcept {
    for (LibraryClaim** link = &claims; LibraryClaim* const claim = *link;) {
        if (!matches(*claim)) {
            link = &claim->next;
            continue;
        }
        *link = claim->next;
        claim->~LibraryClaim();
        std::free(claim);
        ++changes;
    }
}

/// Calls `use(is the file loaded)` under the lock. The dynamic linker cannot be asked there, so it is asked before, and
/// again if a trial began or ended meanwhile.
template <class Use>
auto with_load_state(const char* path, Use use) noexcept {
    for (;;) {
        const unsigned before = changes;
        const bool loaded = *path != '\0' && os::is_loaded(path);
        const ForkSafeLock::Guard guard(lock);
        if (changes == before)
            return use(loaded);
    }
}

bool is_of_file(const LibraryClaim& claim, std::string_view path, const FileId& file) noexcept {
    return claim.is_candidate() && (claim.path.view() == path || claim.file.same_as(file));
}

bool is_same_library(const LibraryClaim& a, const LibraryClaim& b) noexcept {
    return is_of_file(a, b.path.view(), b.file) ||
           (a.name.view() == b.name.view() && a.folder.view() == b.folder.view());
}

/// Whether a loaded file is there for a trial that this thread has no part in.
bool is_claimed(const Attempt& attempt, std::span<const char* const> names) noexcept {
    const auto covers = [&](const LibraryClaim& claim) {
        return claim.is_candidate() ? is_of_file(claim, attempt.path.view(), attempt.file)
                                    : std::find(names.begin(), names.end(), claim.name.view()) != names.end();
    };
    return any_claim(covers) &&
           !any_claim([&](const LibraryClaim& claim) { return claim.thread == this_thread_id() && covers(claim); });
}

/// Two copies of a library can be tried side by side, since each is loaded by its path, unless one is a dependency.
bool conflicts_with_another_thread(const LibraryClaim& wanted) noexcept {
    return any_claim([&](const LibraryClaim& claim) {
        return claim.trial && claim.thread != this_thread_id() && claim.process == os::process_id() &&
               claim.name.view() == wanted.name.view() && !is_same_library(claim, wanted) &&
               !(claim.is_candidate() && wanted.is_candidate());
    });
}

} // namespace

bool Trial::add(LibraryClaim claim) noexcept {
    if (conflicts_with_another_thread(claim)) {
        blocked_ = std::move(claim);
        return false;
    }
    claim.trial = this;
    claim.thread = this_thread_id();
    claim.process = os::process_id();
    claim.next = claims;
    candidate_ = {claim.is_candidate() ? claim.path.view() : candidate_.view()};
    if (void* const memory = std::malloc(sizeof claim))
        claims = new (memory) LibraryClaim(std::move(claim));
    ++changes;
    return true;
}

bool Trial::claim_candidate(const Attempt& attempt) noexcept {
    const char* const path = attempt.path.c_str();
    LibraryClaim claim{.name = {file_name(path)},
                       .folder = {folder_of(os::real_path(path).view())},
                       .path = {path},
                       .file = attempt.file};
    const char* const name = claim.name.c_str();
    return with_load_state(path, [&](bool loaded) {
        return (loaded && !is_claimed(attempt, {&name, 1})) || add(std::move(claim));
    });
}

bool Trial::claim_dependency(std::string_view name, std::string_view folder) noexcept {
    const ForkSafeLock::Guard guard(lock);
    return !is_blocked() && add({.name = {name}, .folder = {folder}});
}

void Trial::hold(void* library) noexcept {
    if (held_count_ < std::size(held_))
        held_[held_count_++] = library;
}

void Trial::abandon() noexcept {
    while (held_count_ > 0)
        os::close_library(held_[--held_count_]);
    const String candidate = std::exchange(candidate_, {});
    with_load_state(candidate.c_str(), [&](bool still_loaded) {
        // A candidate that stays, because another trial has it or it cannot be unloaded, keeps one ownerless claim.
        for (LibraryClaim* own = claims; own; own = own->next) {
            if (own->trial != this || !own->is_candidate())
                continue;
            erase_claims([&](const LibraryClaim& claim) { return !claim.trial && is_same_library(claim, *own); });
            if (still_loaded)
                own->trial = own->thread = nullptr;
            ++changes;
        }
        erase_claims([&](const LibraryClaim& claim) { return claim.trial == this; });
    });
}

bool Trial::wait_to_retry(Attempt& attempt) noexcept {
    if (!is_blocked())
        return false;
    abandon();
    const LibraryClaim wanted = std::exchange(blocked_, {});
    if (deadline_ == 0)
        deadline_ = os::milliseconds() + std::int64_t{1000} * patience_seconds;
    while (os::milliseconds() < deadline_) {
        os::pause_briefly();
        const ForkSafeLock::Guard guard(lock);
        if (!conflicts_with_another_thread(wanted))
            return true;
    }
    char seconds[16];
    std::snprintf(seconds, sizeof seconds, "%d", patience_seconds);
    return attempt.fail(Outcome::wrong_companion,
                        {"the ", wanted.name.view(), " that another thread is still trying out after ", seconds, " s"});
}

void Trial::accept() noexcept {
    held_count_ = 0;
    candidate_ = {};
    const ForkSafeLock::Guard guard(lock);
    // Whatever other trials make of these libraries, they are now the process's.
    erase_claims([&](const LibraryClaim& other) {
        return other.trial != this &&
               any_claim([&](const LibraryClaim& own) { return own.trial == this && is_same_library(own, other); });
    });
    erase_claims([&](const LibraryClaim& claim) { return claim.trial == this; });
}

bool is_loaded_for_good(const Attempt& attempt, std::span<const char* const> names) noexcept {
    return with_load_state(attempt.path.c_str(), [&](bool loaded) { return loaded && !is_claimed(attempt, names); });
}

} // namespace latecu::detail
