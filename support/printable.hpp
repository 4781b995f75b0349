// Escapes text from outside (a path, a variable) so that it is safe to show. It needs no C++ runtime.
#pragma once

#include <string_view>

namespace latecu::detail {

/// The length of the character that `raw` starts with; 0 if that is not UTF-8.
constexpr std::size_t character_length(std::string_view raw) noexcept {
    const auto lead = static_cast<unsigned char>(raw.front());
    if (lead < 0x80)
        return 1;
    const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (lead < 0xc0 || lead > 0xf4 || raw.size() < length)
        return 0;
    char32_t code = lead & (0x7fU >> length);
    for (std::size_t at = 1; at < length; ++at) {
        if ((raw[at] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (raw[at] & 0x3f);
    }
    constexpr char32_t least[] = {0x80, 0x800, 0x10000};
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length - 2] && code <= 0x10ffff && !surrogate ? length : 0;
}

/// Calls `put` with each character of `raw`, or with an escape such as `\x0a` in place of one that is not safe.
template <class Put>
void put_printable(std::string_view raw, Put put) {
    while (!raw.empty()) {
        const std::size_t length = character_length(raw);
        const std::string_view character(raw.data(), length == 0 ? 1 : length);
        const auto last = static_cast<unsigned char>(character.back());
        // U+0080 to U+009F control a terminal too.
        if (length == 0 || last < 0x20 || last == 0x7f || (character.front() == '\xc2' && last < 0xa0)) {
            constexpr const char* digits = "0123456789abcdef";
            const char escape[] = {'\\', 'x', digits[last / 16], digits[last % 16]};
            put(std::string_view(escape, sizeof escape));
        } else {
            put(character);
        }
        raw.remove_prefix(character.size());
    }
}

} // namespace latecu::detail
