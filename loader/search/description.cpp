#include "loader/search/description.hpp"

#include "loader/core/os.hpp"

#include <algorithm>
#include <cctype>

namespace latecu::detail {

namespace {

bool is_dll(std::string_view name) noexcept {
    constexpr std::string_view ending = ".dll";
    return name.size() >= ending.size() &&
           std::equal(ending.rbegin(), ending.rend(), name.rbegin(),
                      [](char lower, unsigned char letter) { return lower == std::tolower(letter); });
}

} // namespace

FileNames::FileNames(const LibraryDescription& library, int cuda_major) noexcept
    : names_(static_cast<const char**>(
          std::calloc(library.series.size() + library.file_names.size() + 1, sizeof(const char*)))) {
    for (const ReleaseSeries& series : library.series)
        if (cuda_major == 0 || series.cuda_major == cuda_major)
            add(is_dll(os::driver_name) ? series.dll_name : series.file_name);
    if (cuda_major == 0 || library.series.empty())
        for (const char* name : library.file_names)
            add(name);
}

void FileNames::add(const char* name) noexcept {
    // Some libraries keep their file name from one major to the next.
    const bool is_new = std::find(names_, names_ + count_, std::string_view(name)) == names_ + count_;
    if (names_ && *name && is_new && is_dll(name) == is_dll(os::driver_name))
        names_[count_++] = name;
}

} // namespace latecu::detail
