#include <latecu/late_library.hpp>

#include "loader/core/os.hpp"
#include "loader/diagnosis/candidates.hpp"
#include "loader/late/from_facts.hpp"
#include "loader/search/installation.hpp"
#include "support/text.hpp"

#include <exception>

namespace latecu {

using namespace detail;

namespace {

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
    std::vector<const char*> pointers;
    pointers.reserve(strings.size());
    for (const std::string& string : strings)
        pointers.push_back(string.c_str());
    return pointers;
}

bool run_check(Attempt& attempt, void* library, void* context) noexcept {
    const auto check = *static_cast<const decltype(LateLibraryOptions::check)*>(context);
    try {
        const std::string objection =
            check(LateLibraryAccess::from_facts({.library = library, .path = {attempt.path.view()}}));
        return objection.empty() || attempt.fail(Outcome::rejected, {objection});
    } catch (const std::exception& error) {
        return attempt.fail(Outcome::rejected, {error.what()});
    } catch (...) {
        return attempt.fail(Outcome::rejected, {"its check threw an exception"});
    }
}

LibraryFacts search_for(const LateLibraryOptions& options) {
    // No file has such a name, and the part before the NUL is not what was asked for.
    if (options.path.find('\0') != std::string::npos)
        return {.summary = {text("Could not load {}: its path has a NUL in it",
                                 options.title.empty() ? "the library" : printable(options.title))},
                .advice = {"Correct the path that the program names."}};

    const std::vector names = c_strings(options.file_names);
    const std::vector symbols = c_strings(options.required);
    const std::vector folders = c_strings(options.folders);
    const std::vector companion_names = c_strings(options.companions);
    std::vector<LibraryDescription> companions(companion_names.size());
    std::vector<const LibraryDescription*> needs(companions.size());
    for (std::size_t index = 0; index < companions.size(); ++index) {
        companions[index].file_names = {&companion_names[index], 1};
        needs[index] = &companions[index];
    }

    auto check = options.check;
    LibraryFacts facts =
        find_library({.title = options.title.c_str(),
                      .variable = options.variable.c_str(),
                      .file_names = names,
                      .dependencies = needs,
                      .order = options.environment_first ? SearchOrder::environment_first : SearchOrder::system_first},
                     {.path = options.path.c_str(),
                      .folders = folders,
                      .symbols = symbols,
                      .vet = check ? run_check : nullptr,
                      .context = &check});

    // A companion that links to the library itself could not come first, nor any if the library was loaded already.
    if (facts.library) {
        const FileNames late({.file_names = companion_names}, 0);
        for (const char* name : late.all())
            if (resident_library({&name, 1}).empty())
                load_companion(facts.path.c_str(), name);
    }
    return facts;
}

} // namespace

LateLibrary LateLibraryAccess::from_facts(const LibraryFacts& facts) {
    LateLibrary library;
    library.handle_ = facts.library;
    library.path_ = facts.path.c_str();
    library.summary_ = facts.summary.c_str();
    library.advice_ = facts.advice.c_str();
    library.candidates_ = candidates_of(facts.attempts.first());
    return library;
}

LateLibrary::LateLibrary(const LateLibraryOptions& options)
    : LateLibrary(LateLibraryAccess::from_facts(search_for(options))) {}

void* LateLibrary::address(const char* name) const noexcept {
    return handle_ && name ? os::find_symbol(handle_, name) : nullptr;
}

} // namespace latecu
