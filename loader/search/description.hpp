// The description of a library: what its files are called, what it depends on, and where it is looked for. The
// drop-ins, the wrappers and LateLibrary all search from one of these. Nothing here needs the C++ runtime.
#pragma once

#include "loader/core/search.hpp"

#include <compare>
#include <span>

namespace latecu::detail {

/// Where a library is looked for, after a named file, the process and the caller's own folders.
enum class SearchOrder {
    /// Python wheels and conda, then the dynamic linker's path, then toolkits. NVIDIA's toolkit libraries all use it.
    environment_first,
    /// The dynamic linker's path, then toolkits, then Python wheels and conda. Only LateLibrary uses it.
    system_first,
    /// Beside the driver, then wherever a driver may be, and nowhere while CUDA is turned off. With the simulator as
    /// the driver: beside it, then the simulator itself.
    beside_driver,
};

/// A library's own version, which for most is not CUDA's.
struct Version {
    int major = 0;
    int minor = 0;
    int patch = 0;

    friend auto operator<=>(const Version&, const Version&) = default; // NOLINT(modernize-use-nullptr)
};

/// The releases of a library that came with one CUDA major: the versions from `first` up to, and without, `end`.
struct ReleaseSeries {
    int cuda_major = 0;
    const char* file_name = "";
    const char* dll_name = "";
    Version first = {};
    Version end = {};
};

/// The export that tells a library's version.
struct VersionFunction {
    enum Signature {
        by_property, ///< status(0, 1 or 2, int* part)
        as_pair,     ///< status(int* major, int* minor)
        as_text,     ///< status(char* buffer, unsigned size)
    };

    const char* name = "";
    Signature signature = by_property;
};

/// It can be `constexpr`, and needs only `series` or `file_names`.
struct LibraryDescription {
    const char* name = "";     ///< As its folder and its CMake targets have it: "cublaslt".
    const char* title = "";    ///< What messages call it, such as "cuBLASLt". By default, its first file name.
    const char* variable = ""; ///< Names one file, with no fallback: "LATECU_CUBLASLT".

    /// Its folder in site-packages/nvidia, such as "cublas" or "cuda_nvrtc". If empty, all are tried. The folder that
    /// a major's libraries share from CUDA 13 on ("cu13") is always tried.
    const char* wheel = "";

    /// An export without which a file is not this library, if every release has one.
    const char* symbol = nullptr;

    VersionFunction version_function = {};

    /// Newest first. Empty for a library that is not tied to a CUDA major.
    std::span<const ReleaseSeries> series = {};

    /// File names that belong to no series, best first. Those that end in ".dll" are for Windows only.
    std::span<const char* const> file_names = {};

    /// What it links to or opens by bare name, each listed after its own dependencies. They are loaded before it: the
    /// file that the variable names, or else the one from the same installation. The system finds any others.
    std::span<const LibraryDescription* const> dependencies = {};

    SearchOrder order = SearchOrder::environment_first;

    /// Loads what a file of this version will later open by itself. If that is missing, it fails the attempt.
    bool (*load_companions)(Attempt& attempt, Version version) noexcept = nullptr;
};

/// A library's file names on this platform, best first, for one CUDA major or (with 0) for any.
class FileNames {
public:
    FileNames(const LibraryDescription& library, int cuda_major) noexcept;
    ~FileNames() { std::free(static_cast<void*>(names_)); }
    FileNames(const FileNames&) = delete;
    FileNames& operator=(const FileNames&) = delete;

    std::span<const char* const> all() const noexcept { return {names_, count_}; }

private:
    void add(const char* name) noexcept;

    const char** names_;
    std::size_t count_ = 0;
};

} // namespace latecu::detail
