#include "libraries/product/product.hpp"

#include "libraries/product/marks.hpp"
#include "loader/core/os.hpp"

#include <cstdio>

namespace latecu::detail {
namespace {

constexpr std::size_t most_editions = 3;
constexpr std::size_t most_needs = 4;
constexpr std::size_t longest_version = 80;

template <class Function>
Function* version_function(const Product& product, void* library) noexcept {
    return library != nullptr ? reinterpret_cast<Function*>(os::find_symbol(library, product.version.function))
                              : nullptr;
}

String number_text(int number) noexcept {
    char digits[longest_version];
    std::snprintf(digits, sizeof digits, "%d", number);
    return {digits};
}

/// A product as the search wants it, with the file names of one CUDA major or of all.
class Described {
public:
    LibraryDescription& describe(const Product& product, int cuda_major) noexcept {
        std::size_t count = 0;
        for (const Edition& edition : product.editions) {
            if (cuda_major != 0 && edition.cuda_major != 0 && edition.cuda_major != cuda_major)
                continue;
            // Some keep their file name from one major to the next.
            if (count == 0 || std::string_view(edition.file_name) != names_[count - 2]) {
                names_[count++] = edition.file_name;
                names_[count++] = edition.dll_name;
            }
        }
        return description_ = {.title = product.title,
                               .variable = product.variable,
                               .file_names = {names_, count},
                               .symbols = {&product.symbol, product.symbol != nullptr ? 1U : 0U},
                               .wheel = product.wheel,
                               .places = product.places};
    }

private:
    const char* names_[2 * most_editions] = {};
    LibraryDescription description_;
};

struct Vetting {
    const Product& product;
    const ProductSearch& search;

    int cuda_major_of(Version version) const noexcept {
        for (const Edition& edition : product.editions)
            if (edition.first <= version && version < edition.end)
                return edition.cuda_major;
        return 0;
    }

    bool passes(Attempt& attempt, void* library) const noexcept {
        // A stub answers every call by printing a warning, so it is not asked anything.
        if (is_link_stub(attempt.path.c_str()))
            return attempt.fail(Outcome::stub);
        const std::optional<Version> version = version_of(product, library);
        if (!version)
            return true;
        const int cuda_major = cuda_major_of(*version);
        if (search.cuda_major != 0 && cuda_major != search.cuda_major)
            return attempt.fail(Outcome::rejected, {"it is version ", version_text_of(product, library).view(),
                                                    ", which is not from CUDA ", number_text(search.cuda_major).view(),
                                                    " as this program is"});
        attempt.version = cuda_major * 1000;
        if (search.heed_driver && !suits_driver(attempt, attempt.version))
            return false;
        return product.complete == nullptr || product.complete(attempt, *version);
    }
};

} // namespace

LibraryFacts find_product(const Product& product, const ProductSearch& search) noexcept {
    Described needs[most_needs];
    const LibraryDescription* needed[most_needs] = {};
    for (std::size_t index = 0; index < product.needs.size(); ++index)
        needed[index] = &needs[index].describe(*product.needs[index], search.cuda_major);

    Described wanted;
    LibraryDescription& description = wanted.describe(product, search.cuda_major);
    description.needs = {needed, product.needs.size()};
    description.places = search.places.value_or(product.places);
    if (const int oldest_major = product.editions.back().cuda_major; oldest_major != 0) {
        description.cuda_major = search.cuda_major;
        description.oldest_driver = 1000 * (search.cuda_major != 0 ? search.cuda_major : oldest_major);
    }
    description.heed_driver = search.heed_driver;
    Vetting vetting{product, search};
    description.context = &vetting;
    description.vet = [](Attempt& attempt, void* library, void* context) noexcept {
        return static_cast<const Vetting*>(context)->passes(attempt, library);
    };
    return find_library(description);
}

std::optional<Version> version_of(const Product& product, void* library) noexcept {
    Version version;
    bool told = false;
    if (product.version.shape == VersionQuery::by_property) {
        const auto get = version_function<int(int, int*)>(product, library);
        told = get && get(0, &version.major) == 0 && get(1, &version.minor) == 0 && get(2, &version.patch) == 0;
    } else if (product.version.shape == VersionQuery::as_pair) {
        const auto get = version_function<int(int*, int*)>(product, library);
        told = get && get(&version.major, &version.minor) == 0;
    }
    return told ? std::optional(version) : std::nullopt;
}

String version_text_of(const Product& product, void* library) noexcept {
    char text[longest_version + 1] = "";
    if (product.version.shape == VersionQuery::as_text) {
        const auto get = version_function<int(char*, unsigned)>(product, library);
        return {get && get(text, longest_version) == 0 ? text : ""};
    }
    if (const std::optional<Version> version = version_of(product, library)) {
        if (product.version.shape == VersionQuery::as_pair)
            std::snprintf(text, sizeof text, "%d.%d", version->major, version->minor);
        else
            std::snprintf(text, sizeof text, "%d.%d.%d", version->major, version->minor, version->patch);
    }
    return {text};
}

} // namespace latecu::detail
