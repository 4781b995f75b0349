#include "loader/search/library.hpp"

#include "loader/core/find_driver.hpp"
#include "loader/core/os.hpp"
#include "loader/search/cuda_major.hpp"
#include "loader/search/environments.hpp"
#include "loader/search/installation.hpp"
#include "loader/search/words.hpp"
#include "support/environment/variable.hpp"

#include <algorithm>

namespace latecu::detail {

namespace {

class Finder {
public:
    Finder(const LibraryDescription& description, const SearchOptions& options) noexcept
        : description_(description), options_(options) {}

    LibraryFacts find() noexcept {
        look();
        LibraryFacts facts;
        if (const Attempt* chosen = search_.chosen()) {
            facts.library = search_.library();
            facts.path = {chosen->path.view()};
            facts.version = chosen->version;
            facts.summary = {"Loaded ", title_.view(), " from ", shown(chosen->path.view()).view()};
        } else {
            facts.summary = {"Could not load ", title_.view(), ": ", cause().view()};
            facts.advice = advice();
        }
        facts.attempts = search_.take_attempts();
        return facts;
    }

private:
    /// What can be told before any of a file's code has run. Not every library can be unloaded again.
    static bool screen(Attempt& attempt, void* context) noexcept {
        const auto& self = *static_cast<const Finder*>(context);
        // A toolkit's stubs have every export, and only the driver's has a way to say what it is.
        if (in_stubs_folder(attempt.path.c_str()))
            return attempt.fail(Outcome::stub);
        const ShownMajor shown = shown_major(attempt.path.c_str());
        return suits_major(attempt, shown, self.options_.cuda_major) &&
               (!self.options_.must_suit_driver ||
                suits_driver(attempt, 1000 * std::max(self.oldest_major(), shown.major))) &&
               (self.description_.order == SearchOrder::system_first || screen_static_program(attempt));
    }

    static void* open(Attempt& attempt, Trial& trial, void* context) noexcept {
        const auto& self = *static_cast<const Finder*>(context);
        return open_with_dependencies(attempt, trial, self.description_, self.options_.cuda_major);
    }

    static bool vet(Attempt& attempt, void* library, void* context) noexcept {
        const SearchOptions& options = static_cast<const Finder*>(context)->options_;
        return !options.vet || options.vet(attempt, library, options.context);
    }

    /// The oldest CUDA major that an acceptable file can be from; 0 if there is no such bound.
    int oldest_major() const noexcept {
        return options_.cuda_major != 0 || description_.series.empty() ? options_.cuda_major
                                                                       : description_.series.back().cuda_major;
    }

    WheelFilter wheels() const noexcept { return {description_.wheel, options_.cuda_major}; }

    void look() noexcept {
        turned_off_ = description_.order == SearchOrder::beside_driver && driver_facts().disabled != Disabled::no;
        if (turned_off_)
            return;
        if (*options_.path)
            return search_.offer_file(os::absolute(options_.path), Origin::program);
        if (const EnvironmentVariable named(description_.variable); named.is_set())
            return search_.offer_file(os::absolute(named.c_str()), Origin::environment);
        if (description_.order == SearchOrder::beside_driver)
            return look_with_driver();

        look_close_by();
        if (description_.order == SearchOrder::environment_first) {
            look_with_needs();
            search_environments(search_, wheels());
        }
        os::search_system(search_);
        os::search_toolkits(search_);
        if (description_.order == SearchOrder::system_first)
            search_environments(search_, wheels());
        os::ask_system_loader(search_);
    }

    void look_close_by() noexcept {
        os::search_process(search_);
        for (const char* folder : options_.folders)
            search_.offer_folder(folder, Origin::known_folder);
    }

    /// A need that is loaded already cannot be changed, so its installation is the one to take the rest from.
    void look_with_needs() noexcept {
        for (const LibraryDescription* need : description_.dependencies)
            if (const String resident = resident_library(FileNames(*need, options_.cuda_major).all());
                !resident.empty())
                search_installation(search_, wheels(), resident.c_str());
    }

    void look_with_driver() noexcept {
        const DriverFacts& driver = driver_facts();
        // The real library would tell of other GPUs than the simulator's.
        const bool simulated = driver.library && is_simulator(driver.library);
        if (!simulated)
            look_close_by();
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
        return {"no ", shown(list.view()).view(), " was found"};
    }

    String cure_for(const Attempt* attempt) const noexcept {
        // The newest release is no cure for a program that takes only its own major.
        if (options_.cuda_major != 0 && (!attempt || attempt->outcome == Outcome::rejected))
            return {"Install ", title_.view(), " for CUDA ", cuda_version_words(options_.cuda_major * 1000).view(),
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
        const String variable = shown(description_.variable);
        String cure = cure_for(attempt);
        if (attempt && attempt->named())
            return {cure.view(), " ", attempt->origin == Origin::program ? "The program" : variable.view(),
                    " names this path, so no other was tried."};
        if (!variable.empty())
            cure = {cure.view(), " To use one file in particular, set ", variable.view(), " to its path."};
        return {cure.view(), blind_spot(search_.first()).view()};
    }

    const LibraryDescription& description_;
    const SearchOptions& options_;
    FileNames names_{description_, options_.cuda_major};
    String title_ = shown(*description_.title    ? description_.title
                          : names_.all().empty() ? "the library"
                                                 : names_.all().front());
    Search search_{names_.all(),
                   {.symbols = options_.symbols.empty() && description_.symbol ? std::span(&description_.symbol, 1)
                                                                               : options_.symbols,
                    .screen = screen,
                    .open = open,
                    .vet = vet,
                    .context = this}};
    bool turned_off_ = false;
};

} // namespace

LibraryFacts find_library(const LibraryDescription& library, const SearchOptions& options) noexcept {
    return Finder(library, options).find();
}

bool suits_driver(Attempt& attempt, int oldest_driver) noexcept {
    const int version = oldest_driver == 0 ? 0 : driver().version();
    return version == 0 || version >= oldest_driver ||
           attempt.fail(Outcome::too_new, {"it needs CUDA ", cuda_version_words(oldest_driver).view(),
                                           ", and the driver supports ", cuda_version_words(version).view()});
}

} // namespace latecu::detail
