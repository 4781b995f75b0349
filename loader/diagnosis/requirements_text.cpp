// The text form of Requirements, as `latecu-probe --require` and configuration files hold it.
#include <latecu/requirements.hpp>

#include "support/environment/variable.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>

namespace latecu {
namespace {

using namespace std::string_view_literals;
using detail::take_prefix;
using detail::trimmed;

std::string_view take_while_in(std::string_view& text, std::string_view characters) {
    const std::string_view run = text.substr(0, text.find_first_not_of(characters));
    text.remove_prefix(run.size());
    return run;
}

std::optional<std::uint64_t> number(std::string_view digits) {
    std::uint64_t value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{})
        return std::nullopt;
    return value;
}

/// "12.5", kept in two parts: the minor number of a version is no fraction, and a size must not be rounded.
struct Decimal {
    std::uint64_t whole;
    std::string_view fraction;
};

std::optional<Decimal> take_decimal(std::string_view& text) {
    constexpr auto digits = "0123456789"sv;
    const auto whole = number(take_while_in(text, digits));
    const std::string_view fraction = take_prefix(text, ".") ? take_while_in(text, digits) : "0";
    if (!whole || fraction.empty())
        return std::nullopt;
    return Decimal{*whole, fraction};
}

/// The limit on the major number catches its look-alikes: a driver release (535), or an architecture (86).
std::optional<std::pair<int, int>> parse_version(std::string_view text) {
    constexpr std::uint64_t highest = 29;
    const auto decimal = take_decimal(text);
    const auto minor = decimal ? number(decimal->fraction) : std::nullopt;
    if (!minor || !text.empty() || decimal->whole > highest || *minor > highest)
        return std::nullopt;
    return std::pair(static_cast<int>(decimal->whole), static_cast<int>(*minor));
}

std::optional<std::uint64_t> parse_unit(std::string_view unit) {
    if (unit == "b" || unit == "bytes")
        return 1;
    const std::size_t prefix = unit.empty() ? std::string_view::npos : "kmgt"sv.find(unit.front());
    if (prefix == std::string_view::npos || (unit.substr(1) != "b" && unit.substr(1) != "ib"))
        return std::nullopt;
    std::uint64_t bytes = 1;
    for (std::size_t i = 0; i <= prefix; ++i)
        bytes *= unit.substr(1) == "ib" ? 1024 : 1000;
    return bytes;
}

std::optional<std::size_t> parse_size(std::string_view text) {
    const auto decimal = take_decimal(text);
    const auto unit = parse_unit(trimmed(text));
    if (!decimal || !unit || decimal->whole >= std::numeric_limits<std::size_t>::max() / *unit)
        return std::nullopt;
    std::uint64_t part = 0;
    for (std::string_view digits = decimal->fraction; !digits.empty(); digits.remove_suffix(1))
        part = (part + static_cast<std::uint64_t>(digits.back() - '0') * *unit) / 10;
    return static_cast<std::size_t>(decimal->whole * *unit + part);
}

std::string add_feature(Requirements& needs, std::string_view word) {
    std::string known =
        "expected cuda>=X.Y, cc>=X.Y, memory>=SIZE, free_memory>=SIZE, most_free_memory or one of these features:";
    for (const Feature feature : all_features()) {
        if (word == name(feature)) {
            needs.features.insert(feature);
            return {};
        }
        known.append(" ").append(name(feature));
    }
    return known;
}

/// Adds one need, in lower case, or says how it should have been written. A repeated need keeps the higher bound.
std::string add_need(Requirements& needs, std::string_view item) {
    std::string_view value = item;
    const std::string_view key = take_while_in(value, "abcdefghijklmnopqrstuvwxyz_");
    value = trimmed(value);
    const bool bounded = take_prefix(value, ">=") || take_prefix(value, "=");
    value = trimmed(value);

    if (key == "cuda" || key == "driver") {
        const auto version = parse_version(value);
        if (!bounded || !version)
            return "write the CUDA version that the driver must support, as in cuda>=12.4";
        needs.cuda_version = std::max(needs.cuda_version, version->first * 1000 + version->second * 10);
    } else if (key == "cc" || key == "compute_capability") {
        const auto version = parse_version(value);
        if (!bounded || !version)
            return "write the compute capability as in cc>=8.6";
        needs.compute_capability = std::max(needs.compute_capability, {version->first, version->second});
    } else if (key == "memory" || key == "free_memory" || key == "free") {
        const auto bytes = parse_size(value);
        if (!bounded || !bytes)
            return detail::text("write a size with its unit (B, kB, MB, GB, TB, KiB, MiB, GiB or TiB), as in {}>=16GiB",
                                key);
        std::size_t& bound = key == "memory" ? needs.memory : needs.free_memory;
        bound = std::max(bound, *bytes);
    } else if (item == "most_free_memory") {
        needs.most_free_memory = true;
    } else {
        return add_feature(needs, item);
    }
    return {};
}

std::string normalised(std::string_view item) {
    std::string result(item);
    for (char& c : result)
        c = c == '-' ? '_' : c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return result;
}

} // namespace

ParsedRequirements parse_requirements(std::string_view text) {
    ParsedRequirements parsed;
    take_prefix(text, "\xEF\xBB\xBF");
    while (!text.empty()) {
        const std::size_t end = std::min(text.find_first_of(",\n"), text.size());
        const std::string_view item = trimmed(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
        if (item.empty())
            continue;
        if (const std::string advice = add_need(parsed.requirements, normalised(item)); !advice.empty())
            return {.error = detail::text("cannot read the requirement \"{}\": {}", detail::printable(item), advice)};
    }
    return parsed;
}

} // namespace latecu
