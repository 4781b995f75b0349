#include "libraries/catalog/find.hpp"

#include "libraries/catalog/file_contents.hpp"
#include "libraries/catalog/version.hpp"
#include "loader/core/find_driver.hpp"

#include <cstdio>

namespace latecu::detail {
namespace {

/// 0 for a version that is in no known series.
int cuda_major_of(const LibraryDescription& library, Version version) noexcept {
    for (const ReleaseSeries& series : library.series)
        if (series.first <= version && version < series.end)
            return series.cuda_major;
    return 0;
}

/// Judges each file that has loaded.
struct CandidateCheck {
    const LibraryDescription& library;
    SearchOptions options; ///< As the caller gave them.

    bool passes(Attempt& attempt, void* loaded) const noexcept {
        // A stub answers every call by printing a warning, so it is not asked anything.
        if (is_link_stub(attempt.path.c_str()))
            return attempt.fail(Outcome::stub);
        if (options.check_loaded != nullptr && !options.check_loaded(attempt, loaded, options.context))
            return false;
        const std::optional<Version> version = version_of(library, loaded);
        if (!version)
            return true;
        const int cuda_major = cuda_major_of(library, *version);
        if (options.cuda_major != 0 && cuda_major != options.cuda_major) {
            char wanted[16];
            std::snprintf(wanted, sizeof wanted, "%d", options.cuda_major);
            return attempt.fail(Outcome::rejected, {"it is version ", version_text_of(library, loaded).view(),
                                                    ", which is not from CUDA ", wanted, " as this program is"});
        }
        attempt.version = cuda_major * 1000;
        if (options.must_suit_driver && !suits_driver(attempt, attempt.version))
            return false;
        return library.load_companions == nullptr || library.load_companions(attempt, *version);
    }
};

} // namespace

SearchResult find_nvidia_library(const LibraryDescription& library, SearchOptions options) noexcept {
    if (library.series.empty()) // NVML serves every major.
        options.cuda_major = 0;
    CandidateCheck check{library, options};
    options.context = &check;
    options.check_loaded = [](Attempt& attempt, void* loaded, void* context) noexcept {
        return static_cast<const CandidateCheck*>(context)->passes(attempt, loaded);
    };
    return find_library(library, options);
}

void refuse_if_emulated(const LibraryDescription& library, SearchResult& found) noexcept {
    const char* const emulator = found.library != nullptr ? emulated_driver() : nullptr;
    if (emulator == nullptr || !holds_gpu_code(found.path.c_str(), found.library))
        return;
    for (Attempt* attempt = found.attempts.first(); attempt != nullptr; attempt = attempt->next)
        if (attempt->outcome == Outcome::chosen)
            attempt->fail(Outcome::rejected, {"it cannot start on ", emulator});
    found.library = nullptr;
    found.path = {};
    found.summary = {library.title, " is unavailable: it cannot start on ", emulator};
    found.advice = {"It needs NVIDIA's own driver and a GPU."};
}

} // namespace latecu::detail
