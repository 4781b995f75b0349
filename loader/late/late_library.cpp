#include <latecu/late_library.hpp>

#include "loader/core/os.hpp"
#include "loader/diagnosis/candidates.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cctype>
#include <exception>

namespace latecu {

using namespace detail;

namespace {

bool is_dll(std::string_view name) {
    constexpr std::string_view ending = ".dll";
    return name.size() >= ending.size() &&
           std::equal(ending.rbegin(), ending.rend(), name.rbegin(),
                      [](char lower, unsigned char letter) { return lower == std::tolower(letter); });
}

std::vector<const char*> names_for_this_platform(const std::vector<std::string>& names) {
    std::vector<const char*> ours;
    for (const std::string& name : names)
        if (!name.empty() && is_dll(name) == is_dll(os::driver_name))
            ours.push_back(name.c_str());
    return ours;
}

/// A toolkit's stubs have every export, and only the driver's has a way to say what it is.
bool screen_stubs(Attempt& attempt, void*) noexcept {
    return !in_stubs_folder(attempt.path.c_str()) || attempt.fail(Outcome::stub);
}

} // namespace

struct LateLibrary::Finder {
    const LateLibraryOptions& options;
    std::vector<const char*> names = names_for_this_platform(options.file_names);
    std::string title = printable(!options.title.empty() ? options.title
                                  : names.empty()        ? "the library"
                                                         : names.front());

    static bool vet(Attempt& attempt, void* library, void* context) noexcept {
        const auto check = static_cast<const Finder*>(context)->options.check;
        try {
            LateLibrary candidate;
            candidate.handle_ = library;
            candidate.path_ = attempt.path.c_str();
            const std::string objection = check ? check(candidate) : std::string();
            return objection.empty() || attempt.fail(Outcome::rejected, {objection});
        } catch (const std::exception& error) {
            return attempt.fail(Outcome::rejected, {error.what()});
        } catch (...) {
            return attempt.fail(Outcome::rejected, {"its check threw an exception"});
        }
    }

    void look(Search& search) const {
        if (options.path.find('\0') != std::string::npos)
            return; // no file has such a name, and the part before the NUL is not what was asked for
        if (!options.path.empty())
            return search.offer_file(os::absolute(options.path.c_str()), Origin::program);
        if (const String named = os::environment(options.variable.c_str()); !named.empty())
            return search.offer_file(os::absolute(named.c_str()), Origin::environment);
        os::search_process(search);
        for (const std::string& folder : options.folders)
            search.offer_folder(folder, Origin::known_folder);
        os::search_system(search);
        os::search_toolkits(search);
    }

    void explain_named(const Attempt& named, LateLibrary& library) const {
        library.summary_ = text("Could not load {}: {}", title, outcome_sentence(named));
        library.advice_ = text("{} {} names this path, so no other was tried.", remedy(named, title),
                               named.origin == Origin::program ? "The program" : printable(options.variable));
    }

    void explain_search(const Attempt* attempts, LateLibrary& library) const {
        if (const Attempt* obstacle = main_obstacle(attempts)) {
            library.summary_ = text("Could not load {}: {}", title, outcome_sentence(*obstacle));
            library.advice_ = remedy(*obstacle, title);
        } else {
            library.summary_ = text("Could not load {}: {}", title, nothing_found());
            library.advice_ = text("Install {}, or put its folder on the library path.", title);
        }
        if (!options.variable.empty())
            library.advice_ += text(" To use one file in particular, set {} to its path.", printable(options.variable));
        library.advice_ += blind_spot(attempts);
    }

    std::string nothing_found() const {
        if (!options.path.empty())
            return "its path has a NUL in it";
        if (names.empty())
            return "it has no file name for this platform";
        std::string list = names.front();
        for (const char* name : std::span(names).subspan(1))
            list += text(" or {}", name);
        return text("no {} was found", printable(list));
    }
};

LateLibrary::LateLibrary(const LateLibraryOptions& options) {
    Finder finder{options};
    std::vector<const char*> symbols;
    for (const std::string& symbol : options.required)
        symbols.push_back(symbol.c_str());

    Search search(
        {.names = finder.names, .symbols = symbols, .screen = screen_stubs, .vet = Finder::vet, .context = &finder});
    finder.look(search);
    candidates_ = candidates_of(search.first());

    if (const Attempt* chosen = search.chosen()) {
        handle_ = search.library();
        path_ = chosen->path.c_str();
        summary_ = text("Loaded {} from {}", finder.title, printable(path_));
        for (const char* companion : names_for_this_platform(options.companions))
            load_companion(path_.c_str(), companion);
    } else if (search.first() && search.first()->named()) {
        finder.explain_named(*search.first(), *this);
    } else {
        finder.explain_search(search.first(), *this);
    }
}

void* LateLibrary::address(const char* name) const noexcept {
    return handle_ && name ? os::find_symbol(handle_, name) : nullptr;
}

} // namespace latecu
