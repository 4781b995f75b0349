// Finding any library from a description of it. Nothing here needs the C++ runtime.
#pragma once

#include "loader/core/search.hpp"

#include <span>

namespace latecu::detail {

/// Where a library is looked for, after a named file, the process and the description's own folders.
enum class Places {
    environment_first, ///< Python wheels and conda; the dynamic linker's path; toolkits.
    system_first,      ///< The dynamic linker's path; toolkits; Python wheels and conda.
    with_driver,       ///< Beside the driver, then wherever a driver may be. Nowhere while CUDA is turned off. With the
                       ///< simulator as the driver: beside it, then the simulator itself, and nowhere else.
};

/// What to load. It can be `constexpr`, and only `file_names` is required.
struct LibraryDescription {
    const char* title = "";    ///< What messages call it, such as "cuBLAS"; by default its first file name.
    const char* variable = ""; ///< Names one file, with no fallback: "LATECU_CUBLAS".

    /// Best first, for all platforms together: those that end in ".dll" are for Windows only.
    std::span<const char* const> file_names = {};

    /// Exports without which a file is not this library.
    std::span<const char* const> symbols = {};

    /// The CUDA major that the program was compiled for; 0 takes any. A file that links to another major's nvJitLink,
    /// cuBLASLt or runtime is passed over unloaded. That shows on Linux only, so `vet` should check too.
    int cuda_major = 0;

    /// The oldest driver that it works with, such as 13000. Unless it is 0, the search loads the driver (without
    /// `cuInit`) to ask. Having no driver rules nothing out. A file that shows its major is held to that as well.
    int oldest_driver = 0;
    bool heed_driver = true; ///< False drops both of those checks, for a file that is only to be reported on.

    /// Its folder in site-packages/nvidia where it has one of its own, such as "cublas" or "cuda_nvrtc"; if empty, all
    /// are tried. The folder that a major's libraries share from CUDA 13 on ("cu13") needs no mention.
    const char* wheel = "";

    /// What it links to or opens by bare name. Each is loaded first, after its own needs: the file that its variable
    /// names, or else the one from the candidate's installation. One that is not there is left to the system.
    std::span<const LibraryDescription* const> needs = {};

    Places places = Places::environment_first;

    /// Judges a file that has loaded and has the `symbols`. To say no: `return attempt.fail(Outcome::rejected, {why})`,
    /// or the answer of `suits_driver`. It may set `attempt.version`.
    bool (*vet)(Attempt& attempt, void* library, void* context) noexcept = nullptr;
    void* context = nullptr;

    const char* path = "";                     ///< Load this file and no other. It outranks `variable`.
    std::span<const char* const> folders = {}; ///< Absolute folders to try before the `places`.
};

/// The outcome of a search. The library stays loaded when this is destroyed.
struct LibraryFacts {
    void* library = nullptr; ///< For `os::find_symbol`; null if none was loaded.
    String path;             ///< Empty if none was loaded.
    int version = 0;         ///< What `vet` left in the chosen attempt.
    String summary;          ///< One printable line: "Loaded cuBLAS from ..." or "Could not load cuBLAS: ...".
    String advice;           ///< What the user can do; empty if it is loaded.
    Attempts attempts;       ///< Every place that was considered, in order.
};

/// Searches anew at each call.
LibraryFacts find_library(const LibraryDescription& description) noexcept;

/// For a `vet`: false, with the attempt saying why, if there is a driver and it is older than `oldest_driver`.
bool suits_driver(Attempt& attempt, int oldest_driver) noexcept;

} // namespace latecu::detail
