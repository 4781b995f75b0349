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
    explicit Finder(const LibraryDescription& description) noexcept : description_(description) {}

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
        const LibraryDescription& wanted = static_cast<const Finder*>(context)->description_;
        // A toolkit's stubs have every export, and only the driver's has a way to say what it is.
        if (in_stubs_folder(attempt.path.c_str()))
            return attempt.fail(Outcome::stub);
        const ShownMajor shown = shown_major(attempt.path.c_str());
        return suits_major(attempt, shown, wanted.cuda_major) &&
               (!wanted.heed_driver || suits_driver(attempt, std::max(wanted.oldest_driver, shown.major * 1000))) &&
               (wanted.places == Places::system_first || screen_static_program(attempt));
    }

    static void* open(Attempt& attempt, Trial& trial, void* context) noexcept {
        return open_with_dependencies(attempt, trial, static_cast<const Finder*>(context)->description_);
    }

    static bool vet(Attempt& attempt, void* library, void* context) noexcept {
        const LibraryDescription& wanted = static_cast<const Finder*>(context)->description_;
        return !wanted.vet || wanted.vet(attempt, library, wanted.context);
    }

    void look() noexcept {
        turned_off_ = description_.places == Places::with_driver && driver_facts().disabled != Disabled::no;
        if (turned_off_)
            return;
        if (*description_.path)
            return search_.offer_file(os::absolute(description_.path), Origin::program);
        if (const EnvironmentVariable named(description_.variable); named.is_set())
            return search_.offer_file(os::absolute(named.c_str()), Origin::environment);
        if (description_.places == Places::with_driver)
            return look_with_driver();

        look_close_by();
        if (description_.places == Places::environment_first) {
            look_with_needs();
            search_environments(search_, description_);
        }
        os::search_system(search_);
        os::search_toolkits(search_);
        if (description_.places == Places::system_first)
            search_environments(search_, description_);
        os::ask_system_loader(search_);
    }

    void look_close_by() noexcept {
        os::search_process(search_);
        for (const char* folder : description_.folders)
            search_.offer_folder(folder, Origin::known_folder);
    }

    /// A need that is loaded already cannot be changed, so its installation is the one to take the rest from.
    void look_with_needs() noexcept {
        for (const LibraryDescription* need : description_.needs)
            if (const String resident = resident_library(FileNames(*need).all()); !resident.empty())
                search_installation(search_, description_, resident.c_str());
    }

    void look_with_driver() noexcept {
        const DriverFacts& driver = driver_facts();
        // The real library would tell of other GPUs than the simulator's.
        const bool simulated = driver.library && is_simulator(driver.library);
        if (!simulated)
            look_close_by();
        if (driver.chosen)
            search_installation(search_, description_, driver.chosen->path.c_str());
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
        if (description_.cuda_major != 0 && (!attempt || attempt->outcome == Outcome::rejected))
            return {"Install ", title_.view(), " for CUDA ", cuda_version_words(description_.cuda_major * 1000).view(),
                    " or one of its updates, or put its folder on the library path."};
        if (description_.cuda_major != 0 && attempt->outcome == Outcome::too_new)
            return {"Update the NVIDIA driver, or use a build of this program for the driver's own CUDA version."};
        if (attempt)
            return remedy(*attempt, title_.view());
        if (description_.places == Places::with_driver)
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
    FileNames names_{description_};
    String title_ = shown(*description_.title    ? description_.title
                          : names_.all().empty() ? "the library"
                                                 : names_.all().front());
    Search search_{{.names = names_.all(),
                    .symbols = description_.symbols,
                    .screen = screen,
                    .open = open,
                    .vet = vet,
                    .context = this}};
    bool turned_off_ = false;
};

} // namespace

LibraryFacts find_library(const LibraryDescription& description) noexcept {
    return Finder(description).find();
}

bool suits_driver(Attempt& attempt, int oldest_driver) noexcept {
    const int version = oldest_driver == 0 ? 0 : driver().version();
    return version == 0 || version >= oldest_driver ||
           attempt.fail(Outcome::too_new, {"it needs CUDA ", cuda_version_words(oldest_driver).view(),
                                           ", and the driver supports ", cuda_version_words(version).view()});
}

} // namespace latecu::detail
