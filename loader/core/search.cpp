#include "loader/core/search.hpp"

#include "loader/core/os.hpp"
#include "loader/core/trial.hpp"

#include <algorithm>
#include <new>

namespace latecu::detail {

const char* os::root = "";

namespace {

/// Whether a file would fare no better under its new path. What it needs may be sound beside another of its links.
bool tried_as(const Attempt& earlier, const Attempt& attempt) noexcept {
    const auto folder = [](const Attempt& of) { return os::real_path(String{folder_of(of.path.view())}.c_str()); };
    const bool by_folder = earlier.outcome == Outcome::damaged || earlier.outcome == Outcome::load_failed;
    return earlier.file.same_as(attempt.file) && (!by_folder || folder(earlier).view() == folder(attempt).view());
}

} // namespace

Attempts::~Attempts() {
    while (Attempt* attempt = first_) {
        first_ = attempt->next;
        attempt->~Attempt();
        std::free(attempt);
    }
}

Attempt* Attempts::add(Attempt attempt) noexcept {
    Attempt** end = &first_;
    while (*end)
        end = &(*end)->next;
    if (void* memory = std::malloc(sizeof(Attempt)))
        *end = new (memory) Attempt(std::move(attempt));
    return *end;
}

void Search::offer_file(String path, Origin origin) noexcept {
    Attempt attempt{.path = std::move(path), .origin = origin};
    if (chosen_ || repeats(attempt))
        return;
    // A loaded library is good whatever has become of its file since.
    const bool sound = os::inspect(attempt) || origin == Origin::process;
    if (origin == Origin::process && !is_loaded_for_good(attempt, names_))
        return;
    // Folders such as /lib and /usr/lib are often one and the same.
    if (repeats(attempt))
        return;
    Attempt* recorded = attempts_.add(std::move(attempt));
    if (recorded && sound && (!policy_.check_file || policy_.check_file(*recorded, policy_.context)))
        load(*recorded);
}

void Search::offer_folder(std::string_view folder, Origin origin) noexcept {
    if (chosen_ || names_.empty())
        return;
    if (os::is_absolute(folder)) {
        for (const char* name : names_)
            offer_file(path_in(folder, name), origin);
        return;
    }
    Attempt skipped{.path = path_in(folder.empty() ? "." : folder, names_.front()), .origin = origin};
    skipped.fail(Outcome::relative, {folder});
    if (!repeats(skipped))
        attempts_.add(std::move(skipped));
}

void Search::offer_fixed_folder(std::string_view folder, Origin origin) noexcept {
    offer_folder(String{os::root, folder}.view(), origin);
}

void Search::reconsider(Attempt& attempt) noexcept {
    if (!chosen_)
        load(attempt);
}

void Search::withdraw(Outcome why, std::string_view fact) noexcept {
    std::exchange(chosen_, nullptr)->fail(why, {fact});
    os::close_library(std::exchange(library_, nullptr));
}

bool Search::wants(std::string_view name) const noexcept {
    return std::find(names_.begin(), names_.end(), name) != names_.end();
}

bool Search::repeats(const Attempt& attempt) const noexcept {
    // A path that was asked for by name always gets its own answer.
    if (attempt.named())
        return false;
    for (const Attempt* earlier = first(); earlier; earlier = earlier->next)
        if (earlier->path.view() == attempt.path.view() || tried_as(*earlier, attempt))
            return true;
    return false;
}

bool Search::passes(Attempt& attempt, void* library) const noexcept {
    for (const char* symbol : policy_.symbols)
        if (!os::find_symbol(library, symbol))
            return attempt.fail(Outcome::missing_symbol, {symbol});
    return !policy_.check_loaded || policy_.check_loaded(attempt, library, policy_.context);
}

void* Search::open(Attempt& attempt, Trial& trial) const noexcept {
    if (policy_.open)
        return policy_.open(attempt, trial, policy_.context);
    return trial.claim_candidate(attempt) ? os::open_library(attempt) : nullptr;
}

void Search::load(Attempt& attempt) noexcept {
    if (!policy_.locate_only) {
        if (policy_.on_open)
            policy_.on_open(attempt.path.c_str());
        Trial trial;
        void* library = open(attempt, trial);
        while (!library && trial.wait_to_retry(attempt))
            library = open(attempt, trial);
        if (!library)
            return;
        if (!passes(attempt, library))
            return os::close_library(library);
        trial.accept();
        library_ = library;
    }
    attempt.outcome = Outcome::chosen;
    attempt.fact = String();
    chosen_ = &attempt;
}

const Attempt* main_obstacle(const Attempt* attempts) noexcept {
    // Stubs lie about on many healthy machines, so anything else says more.
    const Attempt* stub = nullptr;
    for (const Attempt* attempt = attempts; attempt; attempt = attempt->next) {
        if (attempt->outcome == Outcome::stub)
            stub = stub ? stub : attempt;
        else if (attempt->found_something())
            return attempt;
    }
    return stub;
}

bool in_stubs_folder(const char* path) noexcept {
    return file_name(folder_of(os::real_path(path).view())) == "stubs";
}

bool check_not_static(Attempt& attempt) noexcept {
    return !os::linked_statically() || attempt.fail(Outcome::load_failed, {"this program is statically linked"});
}

bool load_companion(const char* owner, const char* name) noexcept {
    Search search(std::span<const char* const>{});
    search.offer_file(path_in(folder_of(os::real_path(owner).view()), name), Origin::known_folder);
    search.offer_file(path_in(folder_of(owner), name), Origin::known_folder);
    return search.chosen() != nullptr;
}

} // namespace latecu::detail
