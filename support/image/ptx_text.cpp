#include "support/image/ptx_text.hpp"

#include "support/image/versions.hpp"
#include "support/take.hpp"

#include <algorithm>
#include <charconv>

namespace latecu::detail {
namespace {

bool is_identifier_character(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
           letter == '_' || letter == '$' || letter == '%' || letter == '.';
}

int number_in(std::string_view digits) {
    std::uint16_t number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return number;
}

} // namespace

std::string_view PtxTokenizer::next() {
    const auto skip_to = [this](std::size_t end, std::size_t more) {
        rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + more);
    };
    while (!rest_.empty()) {
        const char first = rest_[0], second = rest_.size() > 1 ? rest_[1] : '\0';
        if (static_cast<signed char>(first) <= ' ') {
            rest_.remove_prefix(1);
        } else if (first == '/' && second == '/') {
            while (!rest_.empty() && rest_[0] != '\r' && rest_[0] != '\n')
                rest_.remove_prefix(1);
        } else if (first == '/' && second == '*') {
            skip_to(rest_.find("*/", 2), 2);
        } else if (first == '"') {
            skip_to(rest_.find_first_of("\"\r\n", 1), 1);
        } else {
            std::size_t length = 0;
            while (length < rest_.size() && is_identifier_character(rest_[length]))
                ++length;
            const std::string_view word = rest_.substr(0, std::max<std::size_t>(length, 1));
            rest_.remove_prefix(word.size());
            return word;
        }
    }
    return {};
}

CodeObject read_ptx(std::string_view image) {
    if (image.starts_with("\xFF\xFE") || image.starts_with("\xFE\xFF"))
        throw BadImage("it is UTF-16 text; save PTX as UTF-8");
    CodeObject code{{.kind = CodeKind::ptx}, up_to_nul(image)};
    const std::string_view ptx = code.bytes;
    if (ptx.find('\n') == std::string_view::npos && (ptx.ends_with(".ptx") || ptx.ends_with("bin")))
        throw BadImage("it looks like the name of a file; for a path, use from_file()");
    if (ptx.find(".version") == std::string_view::npos)
        throw BadImage("it is not a cubin, a fatbin or PTX with a .version line");
    if (image.find_first_not_of('\0', ptx.size()) != std::string_view::npos)
        throw BadImage(text("it is PTX with a NUL in the middle, at byte {}", ptx.size()));

    take_prefix(code.bytes, "\xEF\xBB\xBF");
    PtxTokenizer tokens(code.bytes);
    if (tokens.next() == ".version") {
        std::string_view version = tokens.next();
        code.ptx_version.major = number_in(take_until(version, '.'));
        code.ptx_version.minor = number_in(version);
        code.oldest_cuda = oldest_cuda_for(code.ptx_version);
    }
    if (tokens.next() == ".target") {
        do
            code.architecture = parse_architecture(tokens.next()).value_or(code.architecture);
        while (tokens.next() == ",");
    }
    return code;
}

} // namespace latecu::detail
