#include "loader/search/installation.hpp"

#include "loader/core/os.hpp"
#include "loader/search/cuda_major.hpp"
#include "loader/search/environments.hpp"
#include "loader/search/words.hpp"

#include <algorithm>
#include <cctype>

namespace latecu::detail {

namespace {

/// Real libraries need others three deep. The bound ends a circle.
constexpr int deepest = 4;

bool is_dll(std::string_view name) noexcept {
    constexpr std::string_view ending = ".dll";
    return name.size() >= ending.size() &&
           std::equal(ending.rbegin(), ending.rend(), name.rbegin(),
                      [](char lower, unsigned char letter) { return lower == std::tolower(letter); });
}

/// Of a need's names, which may be those of several versions, the one that the owner links to; otherwise all.
std::span<const char* const> linked_of(std::span<const char* const> names, std::string_view links) noexcept {
    for (const char* const& name : names)
        if (lists(links, '/', name))
            return {&name, 1};
    return names;
}

/// Whether the owner's installation has a library of this name, and it is not the `resident` one.
bool has_another(const Attempt& owner, int cuda_major, const char* name, const String& resident) noexcept {
    Search search({.names = {&name, 1}, .locate_only = true});
    search_installation(search, {.cuda_major = cuda_major}, owner.path.c_str());
    return search.chosen() &&
           os::real_path(search.chosen()->path.c_str()).view() != os::real_path(resident.c_str()).view();
}

/// Where a library failed to load for what it lacks, looks for the cause among those that the process had already.
void blame_resident(Attempt& owner, int cuda_major, std::string_view links) noexcept {
    const std::string_view message = owner.fact.view();
    if (owner.outcome != Outcome::load_failed || !(mentions(message, "symbol") || mentions(message, "version")))
        return;
    for (const bool by_message : {true, false}) {
        for (std::string_view rest = links; !rest.empty();) {
            const String link{take_until(rest, '/')};
            const char* const name = link.c_str();
            const String resident = resident_library({&name, 1});
            if (!resident.empty() &&
                (by_message ? mentions(message, name) : has_another(owner, cuda_major, name, resident))) {
                owner.fail(Outcome::wrong_companion, {resident.view(), ", which is already loaded: ", message});
                return;
            }
        }
    }
}

} // namespace

FileNames::FileNames(const LibraryDescription& description) noexcept
    : names_(static_cast<const char**>(std::calloc(description.file_names.size() + 1, sizeof(const char*)))) {
    for (const char* name : description.file_names)
        if (names_ && *name && is_dll(name) == is_dll(os::driver_name))
            names_[count_++] = name;
}

String resident_library(std::span<const char* const> names) noexcept {
    Search search({.names = names, .locate_only = true});
    os::search_process(search);
    return search.chosen() ? std::move(search.chosen()->path) : String();
}

/// The search for one need.
struct Installation::Need {
    Installation& installation;
    const LibraryDescription& description;
    bool thorough;

    /// Some libraries keep their file name from one major to the next, and an environment may have both.
    static bool screen(Attempt& attempt, void* context) noexcept {
        const int major = static_cast<const Need*>(context)->description.cuda_major;
        return attempt.named() || suits_major(attempt, shown_major(attempt.path.c_str()), major);
    }

    static void* open(Attempt& attempt, void* context) noexcept {
        const auto& need = *static_cast<const Need*>(context);
        ++need.installation.depth_;
        void* const library = need.installation.open(attempt, need.description, need.thorough);
        --need.installation.depth_;
        return library;
    }
};

void* Installation::open(Attempt& attempt, const LibraryDescription& description) noexcept {
    abandon();
    if (attempt.origin == Origin::process)
        return os::open_library(attempt);
    const ShownMajor shown = shown_major(attempt.path.c_str());
    cuda_major_ = shown.exact ? shown.major : description.cuda_major;
    // A library of the system's gets the system's choice of whatever its description does not name, if that works.
    if (description.places == Places::system_first) {
        if (void* library = open(attempt, description, false))
            return library;
        abandon();
    }
    if (void* library = open(attempt, description, true))
        return library;
    abandon();
    blame_resident(attempt, cuda_major_, os::linked_libraries(attempt.path.c_str()).view());
    return nullptr;
}

void Installation::abandon() noexcept {
    while (held_count_ > 0)
        os::close_library(held_[--held_count_]);
}

void* Installation::open(Attempt& attempt, const LibraryDescription& description, bool thorough) noexcept {
    if (depth_ < deepest) {
        const String links = os::linked_libraries(attempt.path.c_str());
        for (const LibraryDescription* need : description.needs)
            if (!load_need(attempt, *need, links.view(), thorough))
                return nullptr;
        if (thorough)
            load_links(attempt, links.view());
    }
    return os::open_library(attempt);
}

/// False, with the owner saying why, if the file that the need's variable names will not do.
bool Installation::load_need(Attempt& owner, LibraryDescription need, std::string_view links, bool thorough) noexcept {
    const FileNames all_names(need);
    const std::span names = linked_of(all_names.all(), links);
    if (!resident_library(names).empty())
        return true;

    need.cuda_major = cuda_major_;
    Need context{*this, need, thorough};
    Search search(
        {.names = names, .symbols = need.symbols, .screen = Need::screen, .open = Need::open, .context = &context});
    if (const String named = os::environment(need.variable); named.empty()) {
        search_installation(search, need, owner.path.c_str());
    } else {
        search.offer_file(os::absolute(named.c_str()), Origin::environment);
        if (search.first() && !search.chosen())
            return owner.fail(Outcome::load_failed, {need.variable, " names a library that it needs, and ",
                                                     outcome_sentence(*search.first()).view()});
    }
    if (search.chosen() && held_count_ < std::size(held_))
        held_[held_count_++] = search.library();
    return true;
}

void Installation::load_links(Attempt& owner, std::string_view links) noexcept {
    while (!links.empty()) {
        const String link{take_until(links, '/')};
        const char* const name = link.c_str();
        // The driver has a search of its own, and the C++ runtime is the whole process's.
        if (link.view() != os::driver_name && !lists("libstdc++.so.6 libgcc_s.so.1", ' ', name))
            load_need(owner, {.file_names = {&name, 1}}, {}, true);
    }
}

} // namespace latecu::detail
