#include "loader/search/find_library.hpp"

#include "loader/core/find_driver.hpp"
#include "loader/core/os.hpp"
#include "loader/search/cuda_major.hpp"
#include "loader/search/dependencies.hpp"
#include "loader/search/environments.hpp"
#include "loader/search/messages.hpp"
#include "support/environment/variable.hpp"

#include <algorithm>

namespace latecu::detail {

namespace {

class LibrarySearch {
public:
    LibrarySearch(const LibraryDescription& description, const SearchOptions& options) noexcept
        : description_(description), options_(options) {}

    SearchResult find() noexcept {
        search_all_places();
        SearchResult result;
        if (const Attempt* chosen = search_.chosen()) {
            result.library = search_.library();
            result.path = {chosen->path.view()};
            result.version = chosen->version;
            result.summary = {"Loaded ", title_.view(), " from ", printable_string(chosen->path.view()).view()};
        } else {
            result.summary = {"Could not load ", title_.view(), ": ", cause().view()};
            result.advice = advice();
        }
        result.attempts = search_.take_attempts();
        return result;
    }

private:
    /// What can be told before any of a file's code has run. Not every library can be unloaded again.
    static bool check_file(Attempt& attempt, void* context) noexcept {
        const auto& self = *static_cast<const LibrarySearch*>(context);
        // A toolkit's stubs have every export, and only the driver's has a way to say what it is.
        if (in_stubs_folder(attempt.path.c_str()))
            return attempt.fail(Outcome::stub);
        const CudaMajorHint hint = cuda_major_hint(attempt.path.c_str());
        return suits_major(attempt, hint, self.options_.cuda_major) &&
               (!self.options_.must_suit_driver ||
                suits_driver(attempt, 1000 * std::max(self.oldest_major(), hint.major))) &&
               (self.description_.order == SearchOrder::system_first || check_not_static(attempt));
    }

    static void* open(Attempt& attempt, Trial& trial, void* context) noexcept {
        const auto& self = *static_cast<const LibrarySearch*>(context);
        return open_with_dependencies(attempt, trial, self.description_, self.options_.cuda_major);
    }

    static bool check_loaded(Attempt& attempt, void* library, void* context) noexcept {
        const SearchOptions& options = static_cast<const LibrarySearch*>(context)->options_;
        return !options.check_loaded || options.check_loaded(attempt, library, options.context);
    }

    /// The oldest CUDA major that an acceptable file can be from; 0 if there is no such bound.
    int oldest_major() const noexcept {
        return options_.cuda_major != 0 || description_.series.empty() ? options_.cuda_major
                                                                       : description_.series.back().cuda_major;
    }

    WheelFilter wheels() const noexcept { return {description_.wheel, options_.cuda_major}; }

    void search_all_places() noexcept {
        turned_off_ = description_.order == SearchOrder::beside_driver && driver_facts().disabled != Disabled::no;
        if (turned_off_)
            return;
        if (*options_.path)
            return search_.offer_file(os::absolute(options_.path), Origin::program);
        if (const EnvironmentVariable named(description_.variable); named.is_set())
            return search_.offer_file(os::absolute(named.c_str()), Origin::environment);
        if (description_.order == SearchOrder::beside_driver)
            return search_beside_driver();

        search_process_and_folders();
        if (description_.order == SearchOrder::environment_first) {
            search_beside_loaded_dependencies();
            search_environments(search_, wheels());
        }
        os::search_system(search_);
        os::search_toolkits(search_);
        if (description_.order == SearchOrder::system_first)
            search_environments(search_, wheels());
        os::ask_system_loader(search_);
    }

    void search_process_and_folders() noexcept {
        os::search_process(search_);
        for (const char* folder : options_.folders)
            search_.offer_folder(folder, Origin::known_folder);
    }

    /// A dependency that is loaded already cannot be changed, so its installation is the one to take the rest from.
    void search_beside_loaded_dependencies() noexcept {
        for (const LibraryDescription* dependency : description_.dependencies)
            if (const String loaded = find_loaded_library(FileNames(*dependency, options_.cuda_major).all());
                !loaded.empty())
                search_installation(search_, wheels(), loaded.c_str());
    }

    void search_beside_driver() noexcept {
        const DriverFacts& driver = driver_facts();
        // The real library would tell of other GPUs than the simulator's.
        const bool simulated = driver.library && is_simulator(driver.library);
        if (!simulated)
            search_process_and_folders();
        if (driver.chosen)
            search_installation(search_, wheels(), driver.chosen->path.c_str());
        if (simulated)
            return search_.offer_file({driver.chosen->path.view()}, Origin::process);
        os::search_driver(search_);
        os::ask_system_loader(search_);
    }

    /// The attempt that explains a failure; null if nothing was found.
    const Attempt* obstacle() const noexcept {
        const Attempt* first = search_.first();
        return first && first->named() ? first : main_obstacle(first);
    }

    String cause() const noexcept {
        if (turned_off_)
            return {"CUDA is turned off"};
        if (const Attempt* attempt = obstacle())
            return outcome_sentence(*attempt);
        String list;
        for (const char* name : names_.all())
            list = {list.view(), list.empty() ? "" : " or ", name};
        if (list.empty())
            return {"it has no file name for this platform"};
        return {"no ", printable_string(list.view()).view(), " was found"};
    }

    String remedy_for(const Attempt* attempt) const noexcept {
        // The newest release is no remedy for a program that takes only its own major.
        if (options_.cuda_major != 0 && (!attempt || attempt->outcome == Outcome::rejected))
            return {"Install ", title_.view(), " for CUDA ", cuda_version_string(options_.cuda_major * 1000).view(),
                    " or one of its updates, or put its folder on the library path."};
        if (options_.cuda_major != 0 && attempt->outcome == Outcome::too_new)
            return {"Update the NVIDIA driver, or use a build of this program for the driver's own CUDA version."};
        if (attempt)
            return remedy(*attempt, title_.view());
        if (description_.order == SearchOrder::beside_driver)
            return {title_.view(), " comes with the NVIDIA driver. A container gets it with `utility` among "
                                   "NVIDIA_DRIVER_CAPABILITIES."};
        return {"Install ", title_.view(), ", or put its folder on the library path."};
    }

    String advice() const noexcept {
        if (turned_off_ && driver_facts().disabled == Disabled::by_program)
            return {"Look for a setting of the program's that turns the GPU on."};
        if (turned_off_)
            return {"Unset ", driver_facts().is_cpu_forced ? "LATECU_CPU." : "LATECU_DISABLE."};
        const Attempt* attempt = obstacle();
        const String variable = printable_string(description_.variable);
        String sentences = remedy_for(attempt);
        if (attempt && attempt->named())
            return {sentences.view(), " ", attempt->origin == Origin::program ? "The program" : variable.view(),
                    " names this path, so no other was tried."};
        if (!variable.empty())
            sentences = {sentences.view(), " To use one file in particular, set ", variable.view(), " to its path."};
        return {sentences.view(), unsearched_folder_note(search_.first()).view()};
    }

    const LibraryDescription& description_;
    const SearchOptions& options_;
    FileNames names_{description_, options_.cuda_major};
    String title_ = printable_string(*description_.title    ? description_.title
                                     : names_.all().empty() ? "the library"
                                                            : names_.all().front());
    Search search_{names_.all(),
                   {.symbols = options_.symbols.empty() && description_.symbol ? std::span(&description_.symbol, 1)
                                                                               : options_.symbols,
                    .check_file = check_file,
                    .open = open,
                    .check_loaded = check_loaded,
                    .context = this}};
    bool turned_off_ = false;
};

} // namespace

SearchResult find_library(const LibraryDescription& library, const SearchOptions& options) noexcept {
    return LibrarySearch(library, options).find();
}

bool suits_driver(Attempt& attempt, int oldest_driver) noexcept {
    const int version = oldest_driver == 0 ? 0 : driver().version();
    return version == 0 || version >= oldest_driver ||
           attempt.fail(Outcome::too_new, {"it needs CUDA ", cuda_version_string(oldest_driver).view(),
                                           ", and the driver supports ", cuda_version_string(version).view()});
}

} // namespace latecu::detail
