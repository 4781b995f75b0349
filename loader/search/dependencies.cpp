#include "loader/search/dependencies.hpp"

#include "loader/core/os.hpp"
#include "loader/core/trial.hpp"
#include "loader/search/cuda_major.hpp"
#include "loader/search/environments.hpp"
#include "loader/search/messages.hpp"
#include "support/environment/variable.hpp"

namespace latecu::detail {

namespace {

/// Real dependencies go three deep. The bound ends a cycle.
constexpr int max_depth = 4;

/// A dependency may have a file name for each version. This is the one among `links`, or all if none is.
std::span<const char* const> names_to_seek(std::span<const char* const> names, std::string_view links) noexcept {
    for (const char* const& name : names)
        if (list_contains(links, '/', name))
            return {&name, 1};
    return names;
}

/// Whether the dependent's installation has a library of this name, and it is not the `loaded` one.
bool has_another_copy(const Attempt& dependent, int cuda_major, const char* name, const String& loaded) noexcept {
    Search search({&name, 1}, {.locate_only = true});
    search_installation(search, {.cuda_major = cuda_major}, dependent.path.c_str());
    return search.chosen() &&
           os::real_path(search.chosen()->path.c_str()).view() != os::real_path(loaded.c_str()).view();
}

/// If a library failed to load for a missing symbol or version, names the already loaded dependency that is the likely
/// cause: one that the message mentions, or else one from another installation.
void blame_loaded_dependency(Attempt& dependent, int cuda_major, std::string_view links) noexcept {
    const std::string_view message = dependent.fact.view();
    if (dependent.outcome != Outcome::load_failed ||
        !(contains_text(message, "symbol") || contains_text(message, "version")))
        return;
    for (const bool by_message : {true, false}) {
        for (std::string_view rest = links; !rest.empty();) {
            const String link{take_until(rest, '/')};
            const char* const name = link.c_str();
            const String loaded = find_loaded_library({&name, 1});
            if (!loaded.empty() &&
                (by_message ? contains_text(message, name) : has_another_copy(dependent, cuda_major, name, loaded))) {
                dependent.fail(Outcome::wrong_companion, {loaded.view(), ", which is already loaded: ", message});
                return;
            }
        }
    }
}

/// Loads one file after the libraries that it depends on, each of those in the same way.
struct DependencyLoader {
    Trial& trial;
    int cuda_major = 0;       ///< The candidate's, which its dependencies must share; 0 if that is not known.
    bool preload_all = false; ///< Whether to preload all that a file links to, or only what its description names.
    int depth = 0;

    void* open(Attempt& attempt, const LibraryDescription& description) const noexcept {
        if (depth < max_depth) {
            const String links = os::linked_libraries(attempt.path.c_str());
            for (const LibraryDescription* dependency : description.dependencies)
                if (!preload(attempt, *dependency, links.view()))
                    return nullptr;
            for (std::string_view rest = links.view(); !rest.empty() && !trial.is_blocked();)
                prepare_link(attempt, String{take_until(rest, '/')}.c_str());
        }
        return trial.is_blocked() ? nullptr : os::open_library(attempt);
    }

    /// Preloads a library that the dependent links to, or claims the name under which the dynamic linker will load it.
    void prepare_link(Attempt& dependent, const char* name) const noexcept {
        // The driver has a search of its own, and the C++ runtime is the whole process's.
        if (std::string_view(name) == os::driver_name || list_contains("libstdc++.so.6 libgcc_s.so.1", ' ', name))
            return;
        if (preload_all)
            preload(dependent, {.file_names = {&name, 1}}, {});
        if (find_loaded_library({&name, 1}).empty()) {
            const String beside = path_in(folder_of(dependent.path.view()), name);
            trial.claim_dependency(name,
                                   os::exists(beside.c_str()) ? folder_of(os::real_path(beside.c_str()).view()) : "");
        }
    }

    /// Loads one dependency, if the installation has it. False if the trial is blocked, or if the dependency's variable
    /// names a file that will not load, which `dependent` then says.
    bool preload(Attempt& dependent, const LibraryDescription& dependency, std::string_view links) const noexcept;
};

/// The search for one dependency.
struct DependencySearch {
    DependencyLoader loader;
    const LibraryDescription& description;
    std::span<const char* const> names;

    /// Some libraries keep their file name from one major to the next, and an environment may have both.
    static bool check_file(Attempt& attempt, void* context) noexcept {
        const int major = static_cast<const DependencySearch*>(context)->loader.cuda_major;
        return attempt.named() || suits_major(attempt, cuda_major_hint(attempt.path.c_str()), major);
    }

    /// The file belongs to the candidate's trial, and has none of its own.
    static void* open(Attempt& attempt, Trial& /*unused*/, void* context) noexcept {
        const auto& self = *static_cast<const DependencySearch*>(context);
        const String real = os::real_path(attempt.path.c_str());
        for (const char* name : self.names)
            if (!self.loader.trial.claim_dependency(name, folder_of(real.view())))
                return nullptr;
        return self.loader.open(attempt, self.description);
    }
};

bool DependencyLoader::preload(Attempt& dependent, const LibraryDescription& dependency,
                               std::string_view links) const noexcept {
    const FileNames all_names(dependency, cuda_major);
    const std::span names = names_to_seek(all_names.all(), links);
    if (!find_loaded_library(names).empty())
        return true;

    DependencySearch context{{trial, cuda_major, preload_all, depth + 1}, dependency, names};
    Search search(names, {.symbols = {&dependency.symbol, dependency.symbol ? 1U : 0U},
                          .check_file = DependencySearch::check_file,
                          .open = DependencySearch::open,
                          .context = &context});
    if (const EnvironmentVariable named(dependency.variable); !named.is_set()) {
        search_installation(search, {dependency.wheel, cuda_major}, dependent.path.c_str());
    } else {
        search.offer_file(os::absolute(named.c_str()), Origin::environment);
        if (search.first() && !search.chosen() && !trial.is_blocked())
            return dependent.fail(Outcome::load_failed, {dependency.variable, " names a library that it needs, and ",
                                                         outcome_sentence(*search.first()).view()});
    }
    if (search.chosen())
        trial.hold(search.library());
    return !trial.is_blocked();
}

} // namespace

String find_loaded_library(std::span<const char* const> names) noexcept {
    Search search(names, {.locate_only = true});
    os::search_process(search);
    return search.chosen() ? std::move(search.chosen()->path) : String();
}

void* open_with_dependencies(Attempt& attempt, Trial& trial, const LibraryDescription& description,
                             int wanted_major) noexcept {
    if (attempt.origin == Origin::process)
        return os::open_library(attempt);
    const CudaMajorHint hint = cuda_major_hint(attempt.path.c_str());
    const int cuda_major = hint.exact ? hint.major : wanted_major;
    const auto open = [&](bool preload_all) {
        trial.abandon();
        const DependencyLoader loader{.trial = trial, .cuda_major = cuda_major, .preload_all = preload_all};
        return trial.claim_candidate(attempt) ? loader.open(attempt, description) : nullptr;
    };
    // In the system-first order, the dynamic linker gets a chance to find the links that the description leaves out.
    void* library = description.order == SearchOrder::system_first ? open(false) : nullptr;
    if (!library && !trial.is_blocked())
        library = open(true);
    if (!library && !trial.is_blocked()) {
        trial.abandon();
        blame_loaded_dependency(attempt, cuda_major, os::linked_libraries(attempt.path.c_str()).view());
    }
    return library;
}

} // namespace latecu::detail
