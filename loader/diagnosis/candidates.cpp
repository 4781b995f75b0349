#include "loader/diagnosis/candidates.hpp"

#include "loader/diagnosis/machine.hpp"
#include "support/text.hpp"

namespace latecu::detail {

namespace {

/// {0} is the attempt's fact, and {1} the version that the library gave.
const char* phrase_pattern(const Attempt& attempt) {
    switch (attempt.outcome) {
    case Outcome::chosen:
        return "is in use";
    case Outcome::absent:
        return "does not exist";
    case Outcome::relative:
        return "was not looked for, since it depends on the working directory";
    case Outcome::unsearchable:
        return "is in a folder that this user may not enter";
    case Outcome::broken_link:
        return "is a broken link to {0}";
    case Outcome::not_a_file:
        return "is {0}";
    case Outcome::unreadable:
        return "cannot be read: {0}";
    case Outcome::empty:
        return "is an empty file";
    case Outcome::not_a_library:
        return "is not a shared library";
    case Outcome::damaged:
        return "is damaged: {0}";
    case Outcome::wrong_class:
        return "is a {0} library";
    case Outcome::wrong_machine:
        return "is built for {0}";
    case Outcome::load_failed:
        return "does not load: {0}";
    case Outcome::missing_symbol:
        return "lacks the function {0}";
    case Outcome::stub:
        return "is a stub, which is only for linking";
    case Outcome::rejected:
        return "was turned down: {0}";
    case Outcome::too_old:
        return "supports only CUDA {1}";
    case Outcome::module_mismatch:
        return attempt.fact.empty() ? "is for CUDA {1}, which the kernel module is not"
                                    : "is release {0}, which the kernel module is not";
    case Outcome::conflict:
        return "would be a second driver beside {0}, which is already loaded";
    }
    return "";
}

/// {0} is the product.
const char* remedy_pattern(Outcome outcome) {
    switch (outcome) {
    case Outcome::absent:
    case Outcome::not_a_file:
        return "The path must lead to the library's file itself.";
    case Outcome::unsearchable:
    case Outcome::unreadable:
        return "Let this user read the file and enter its folders.";
    case Outcome::empty:
    case Outcome::broken_link:
        return "Such files are left by an image built on a machine with a GPU, or by a removed package. Delete it, "
               "or reinstall {0}.";
    case Outcome::wrong_class:
    case Outcome::wrong_machine:
        return "Install the build of {0} that suits this program's processor and word size.";
    case Outcome::load_failed:
        return "Install what the message names, or reinstall {0}.";
    case Outcome::stub:
        return "Keep the toolkit's stubs folder, and links to it, off the library path, and install {0}.";
    case Outcome::missing_symbol:
    case Outcome::rejected:
        return "This is another library, or a version that will not do. Install a current version of {0}.";
    case Outcome::conflict:
        return "Name the driver that is loaded or none, or use latecu before anything else loads a driver.";
    default:
        return "Remove the file, or reinstall {0}.";
    }
}

} // namespace

std::string outcome_phrase(const Attempt& attempt) {
    return text(fmt::runtime(phrase_pattern(attempt)), printable(attempt.fact.view()), version_text(attempt.version));
}

std::string outcome_sentence(const Attempt& attempt) {
    return text("{} {}", printable(attempt.path.view()), outcome_phrase(attempt));
}

std::string remedy(const Attempt& attempt, std::string_view product) {
    // glibc has these words, and no error code, for two causes that are not the file's fault.
    if (attempt.outcome == Outcome::load_failed && attempt.fact.view().ends_with("map segment from shared object"))
        return address_space_limit() ? "It may not fit under this process's address-space limit: lift that (ulimit -v "
                                       "unlimited)."
                                     : "See that its file system is not mounted noexec, and that memory is free.";
    return text(fmt::runtime(remedy_pattern(attempt.outcome)), product);
}

std::string blind_spot(const Attempt* attempts) {
    for (const Attempt* attempt = attempts; attempt; attempt = attempt->next) {
        // An empty entry is nearly always a stray colon, and not worth a word.
        if (attempt->outcome == Outcome::relative && !attempt->fact.empty())
            return text(" The folder {} was not searched, since only absolute paths are.",
                        printable(attempt->fact.view()));
        if (attempt->outcome == Outcome::unsearchable)
            return text(" This user may not look in {}.", printable(folder_of(attempt->path.view())));
    }
    return {};
}

std::vector<Candidate> candidates_of(const Attempt* attempts) {
    // Counted first, since the code for a vector that grows would be in every program.
    std::size_t count = 0;
    for (const Attempt* attempt = attempts; attempt; attempt = attempt->next)
        ++count;
    std::vector<Candidate> candidates(count);
    for (Candidate& candidate : candidates) {
        candidate = {attempts->path.c_str(), attempts->origin, attempts->outcome, outcome_phrase(*attempts)};
        attempts = attempts->next;
    }
    return candidates;
}

} // namespace latecu::detail
