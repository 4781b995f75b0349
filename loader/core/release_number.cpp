#include "loader/core/release_number.hpp"

#include "loader/core/os.hpp"

#include <charconv>

namespace latecu::detail {

namespace {

/// The number up to the next dot; 0 for one that is too long.
int take_number(std::string_view& release) noexcept {
    const std::string_view digits = take_until(release, '.');
    int number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number;
}

} // namespace

std::string_view release_in(std::string_view path) noexcept {
    std::string_view name = file_name(path);
    take_until(name, '.');
    return take_prefix(name, "so.") && is_release(name) ? name : std::string_view();
}

String release_of(const char* path) noexcept {
    return {release_in(os::real_path(path).view())};
}

bool is_release(std::string_view text) noexcept {
    return text.find_first_not_of("0123456789.") == std::string_view::npos && take_number(text) >= 100 && !text.empty();
}

int compare_releases(std::string_view a, std::string_view b) noexcept {
    while (!a.empty() || !b.empty())
        if (const int difference = take_number(a) - take_number(b))
            return difference;
    return 0;
}

int compare_with_release(int version, std::string_view release) noexcept {
    static constexpr struct {
        short branch, cuda_version;
    } branches[] = {{595, 13020}, {590, 13010}, {580, 13000}, {575, 12090}, {570, 12080}, {565, 12070},
                    {560, 12060}, {555, 12050}, {550, 12040}, {545, 12030}, {535, 12020}, {530, 12010},
                    {525, 12000}, {520, 11080}, {515, 11070}, {510, 11060}, {495, 11050}, {470, 11040}};
    const int wanted = take_number(release);
    for (const auto [branch, cuda_version] : branches)
        if (wanted >= branch)
            return wanted == branch || version < cuda_version ? version - cuda_version : 0;
    return 0;
}

} // namespace latecu::detail
