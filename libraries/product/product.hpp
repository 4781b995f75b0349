// One of NVIDIA's libraries, in all the CUDA majors that latecu knows. Nothing here needs the C++ runtime.
#pragma once

#include "loader/search/library.hpp"

#include <compare>
#include <optional>

namespace latecu::detail {

/// A library's own version, which for most is not CUDA's.
struct Version {
    int major = 0;
    int minor = 0;
    int patch = 0;

    friend auto operator<=>(const Version&, const Version&) = default; // NOLINT(modernize-use-nullptr)
};

/// The library as one CUDA major ships it: the versions from `first` up to, and without, `end`.
struct Edition {
    int cuda_major = 0; ///< 0 if it comes with the driver, and serves every major.
    const char* file_name = "";
    const char* dll_name = "";
    Version first = {};
    Version end = {};
};

/// How a library tells its version.
struct VersionQuery {
    enum Shape {
        by_property, ///< status(0, 1 or 2, int* part)
        as_pair,     ///< status(int* major, int* minor)
        as_text,     ///< status(char* buffer, unsigned size)
    };

    const char* function = "";
    Shape shape = by_property;
};

enum class ProductId { nvml, cublas, cublaslt, cufft, curand, cusparse, cusolver, nvrtc, nvjitlink, count };

struct Product {
    ProductId id;
    const char* name = ""; ///< As its folder and its targets have it: "cublaslt".
    const char* title = "";
    const char* variable = "";
    const char* wheel = "";
    const char* symbol = nullptr; ///< An export without which a file is not this library, if every release has one.
    VersionQuery version = {};
    std::span<const Edition> editions = {};     ///< Newest first.
    std::span<const Product* const> needs = {}; ///< Each after its own needs.
    Places places = Places::environment_first;

    /// Loads what a file of this version opens later by itself. If that is missing, the attempt says so.
    bool (*complete)(Attempt& attempt, Version version) noexcept = nullptr;
};

struct ProductSearch {
    int cuda_major = 0;                ///< 0 takes any.
    std::optional<Places> places = {}; ///< In place of the product's.
    bool heed_driver = true;           ///< Whether to pass over a file that the driver is too old for.
};

/// Searches anew at each call. The facts' `version` is that of the file's CUDA major, such as 13000, if it shows.
LibraryFacts find_product(const Product& product, const ProductSearch& search) noexcept;

/// Empty if the library does not tell it in numbers.
std::optional<Version> version_of(const Product& product, void* library) noexcept;

/// "12.6.3". Empty if the library does not tell.
String version_text_of(const Product& product, void* library) noexcept;

} // namespace latecu::detail
