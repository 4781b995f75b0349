// fmt checks each pattern as it is compiled, and carries the arguments. Its general formatter, with alignment, Unicode
// widths and locales, would be a fifth of a program that uses latecu, so messages' few fields are done here.
#include "loader/text.hpp"

#include "loader/core/string.hpp"

#include <array>
#include <charconv>
#include <cstdint>

namespace latecu::detail {
namespace {

/// Appends one argument. `style` is what follows the colon in its field.
struct Appender {
    std::string& out;
    std::string_view style;

    template <class T>
    void operator()(const T& value) {
        if constexpr (std::is_same_v<T, char> || std::is_same_v<T, const char*>) {
            out += value;
        } else if constexpr (std::is_same_v<T, fmt::string_view>) {
            out.append(value.data(), value.size());
        } else if constexpr (std::is_same_v<T, bool>) {
            out += value ? "true" : "false";
        } else if constexpr (std::is_same_v<T, const void*>) {
            style = "#x";
            append_number(reinterpret_cast<std::uintptr_t>(value));
        } else if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(std::uint64_t)) {
            const bool negative = std::cmp_less(value, 0);
            out.append(negative ? 1 : 0, '-');
            append_number(negative ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value));
        }
    }

    void append_number(std::uint64_t value) {
        if (take_prefix(style, "#"))
            out += "0x";
        const std::size_t width = take_prefix(style, "0") && !style.empty() ? style.front() - '0' : 0;
        std::array<char, 20> digits{};
        const char* const end =
            std::to_chars(digits.data(), digits.data() + digits.size(), value, style.ends_with('x') ? 16 : 10).ptr;
        const auto count = static_cast<std::size_t>(end - digits.data());
        out.append(width > count ? width - count : 0, '0').append(digits.data(), count);
    }
};

} // namespace

std::string vformat(fmt::string_view pattern, fmt::format_args arguments) {
    std::string out;
    int next = 0;
    for (std::string_view rest(pattern.data(), pattern.size()); !rest.empty();) {
        const char first = rest.front();
        rest.remove_prefix(1);
        if (first == '{' && !take_prefix(rest, "{")) {
            std::string_view field = take_until(rest, '}');
            const std::string_view position = take_until(field, ':');
            auto argument = arguments.get(position.empty() ? next++ : position.front() - '0');
#if FMT_VERSION >= 110000
            argument.visit(Appender{out, field});
#else
            fmt::visit_format_arg(Appender{out, field}, argument);
#endif
        } else {
            out += first;
            if (first == '}')
                take_prefix(rest, "}");
        }
    }
    return out;
}

std::string version_text(int cuda_version) {
    return text("{}.{}", cuda_version / 1000, cuda_version % 1000 / 10);
}

std::string size_text(std::size_t bytes) {
    if (bytes < 1024)
        return text("{} bytes", bytes);
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    std::size_t unit = 0;
    for (; bytes >= 1024 * 1024; bytes /= 1024)
        ++unit;
    const std::size_t tenths = (bytes * 10 + 512) / 1024;
    return text("{}.{} {}", tenths / 10, tenths % 10, units[unit]);
}

} // namespace latecu::detail
