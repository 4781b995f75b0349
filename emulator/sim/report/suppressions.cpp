#include "emulator/sim/report/suppressions.hpp"
#include "emulator/driver/core/refusal.hpp"
#include "support/environment/variable.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>

namespace latecu::emulator {
namespace {

using findings::Frame;
using findings::Kind;
using Rule = Suppressions::Rule;

constexpr std::uintmax_t largest_file = 1 << 20;
constexpr std::size_t none = std::string_view::npos;

[[noreturn]] void refuse_file(const std::string& why) {
    refuse(sys::error_invalid_value, why);
}

std::string read_bytes(const std::filesystem::path& file) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(file, error);
    if (error)
        refuse_file(error == std::errc::not_supported ? "it is not a regular file" : error.message());
    require(size <= largest_file, "it is larger than 1 MiB");
    std::ifstream in(file, std::ios::binary);
    require(in.is_open(), "it cannot be read");
    return {std::istreambuf_iterator<char>(in), {}};
}

// Parsing a rule

std::string without_spaces(std::string text) {
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\t'; });
    return text;
}

std::string with_forward_slashes(std::string path) {
    std::replace(path.begin(), path.end(), '\\', '/');
    return path;
}

std::string_view unquoted(std::string_view text) {
    const bool is_quoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
    return is_quoted ? text.substr(1, text.size() - 2) : text;
}

/// Where the first "word=" starts. A pattern can have spaces in it, so it lasts until the next of those.
std::size_t find_key(std::string_view text) {
    for (std::size_t equals = 0; (equals = text.find('=', equals)) != none; ++equals) {
        const std::size_t last = equals == 0 ? none : text.find_last_not_of(" \t", equals - 1);
        if (const std::size_t space = last == none ? none : text.find_last_of(" \t", last); space != none)
            return space + 1;
    }
    return text.size();
}

void add_kind(Rule& rule, std::string_view word) {
    // A fault stops the program's work even when it is suppressed, so that has to be asked for by name.
    const bool is_all = detail::is_word(word, "all") || word == "*";
    bool is_known = false;
    for (const auto& [kind, name, description] : findings::kinds) {
        if (is_all ? kind != Kind::faults : detail::is_word(word, name)) {
            rule.kinds.set(static_cast<std::size_t>(kind));
            is_known = true;
        }
    }
    if (!is_known)
        refuse_file(detail::text("a rule starts with races, init, overruns, sync, streams, leaks, faults or all, "
                                 "as in 'races kernel=sum', and not with '{}'",
                                 word));
}

void add_condition(Rule& rule, std::string_view key, std::string_view pattern) {
    std::string* const field = detail::is_word(key, "kernel")     ? &rule.kernel
                               : detail::is_word(key, "function") ? &rule.function
                               : detail::is_word(key, "file")     ? &rule.file
                                                                  : nullptr;
    if (!field)
        refuse_file(detail::text("kernel=, function= or file= was expected, and not '{}='", key));
    if (!field->empty())
        refuse_file(detail::text("'{}=' is given twice; write a rule for each", key));
    if (detail::trimmed(pattern).empty())
        refuse_file(detail::text("'{}=' has no pattern", key));
    if (field == &rule.file) {
        *field = with_forward_slashes(std::string(pattern));
        field->erase(0, field->starts_with("./") && field->size() > 2 ? 2 : 0);
    } else {
        *field = without_spaces(std::string(pattern));
    }
}

Rule parse_rule(std::string_view line) {
    Rule rule;
    const std::size_t conditions = find_key(line);
    detail::for_each_item(line.substr(0, conditions), [&](std::string_view word) { add_kind(rule, word); });
    if (rule.kinds.none())
        add_kind(rule, line);
    for (line.remove_prefix(conditions); !line.empty();) {
        const std::string_view key = detail::trimmed(detail::take_until(line, '='));
        const std::size_t next = find_key(line);
        add_condition(rule, key, unquoted(detail::trimmed(line.substr(0, next))));
        line.remove_prefix(next);
    }
    return rule;
}

std::string_view without_comment(std::string_view line) {
    // A '#' within a word is part of it, as in the name of a lambda.
    for (std::size_t hash = 0; (hash = line.find('#', hash)) != none; ++hash)
        if (hash == 0 || line[hash - 1] == ' ' || line[hash - 1] == '\t')
            return line.substr(0, hash);
    return line;
}

// Matching

/// Whether a pattern, in which '*' stands for any text, matches a start of `text` that is all of it or is followed by
/// one of `followers`.
bool matches_start(std::string_view pattern, std::string_view text, std::string_view followers) {
    std::size_t star = none, star_end = 0; // The latest '*', and how much of the text lies before its end.
    for (std::size_t next = 0, at = 0;;) {
        if (next == pattern.size() && (at == text.size() || followers.find(text[at]) != none))
            return true;
        if (next < pattern.size() && pattern[next] == '*') {
            star = next++;
            star_end = at;
        } else if (next < pattern.size() && at < text.size() && pattern[next] == text[at]) {
            ++next, ++at;
        } else if (star != none && star_end < text.size()) {
            next = star + 1;
            at = ++star_end;
        } else {
            return false;
        }
    }
}

/// A pattern may leave out a name's namespaces, its template arguments and its parameters.
bool matches_name(std::string_view pattern, const std::string& demangled) {
    for (std::size_t start = 0; start < demangled.size();) {
        if (matches_start(pattern, without_spaces(demangled.substr(start)), "<(["))
            return true;
        constexpr std::string_view anonymous = "(anonymous namespace)";
        const bool is_anonymous = std::string_view(demangled).substr(start).starts_with(anonymous);
        const std::size_t end = demangled.find_first_of(": <(", start + (is_anonymous ? anonymous.size() : 0));
        if (end == none || demangled[end] == '<' || demangled[end] == '(')
            return false;
        start = end + 1;
    }
    return false;
}

/// A pattern may leave out the folders above a file, and may name a folder.
bool matches_path(std::string_view pattern, const std::string& file) {
    const std::string path = with_forward_slashes(file);
    if (pattern.size() > 1 && pattern.ends_with('/'))
        pattern.remove_suffix(1);
    for (std::size_t start = 0;; ++start) {
        if (matches_start(pattern, std::string_view(path).substr(start), "/"))
            return true;
        if ((start = path.find('/', start)) == none)
            return false;
    }
}

bool matches(const Rule& rule, const findings::Side& side) {
    const auto any_frame = [&](auto is_match) {
        return std::any_of(side.kernel_frames.begin(), side.kernel_frames.end(), is_match) ||
               std::any_of(side.host_frames.begin(), side.host_frames.end(), is_match);
    };
    const auto is_in_function = [&](const Frame& frame) { return matches_name(rule.function, frame.function); };
    const auto is_in_file = [&](const Frame& frame) {
        const std::size_t offset = frame.position.rfind("+0x");
        return (!frame.file.empty() && matches_path(rule.file, frame.file)) ||
               (offset != none && matches_path(rule.file, frame.position.substr(0, offset)));
    };
    return !side.is_context && (rule.kernel.empty() || matches_name(rule.kernel, side.kernel)) &&
           (rule.function.empty() || any_frame(is_in_function)) && (rule.file.empty() || any_frame(is_in_file));
}

} // namespace

Suppressions Suppressions::read(const std::filesystem::path& file) {
    std::string text = read_bytes(file);
    require(text.find('\0') == none, "it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    if (text.find('\n') == none)
        std::replace(text.begin(), text.end(), '\r', '\n');

    Suppressions suppressions;
    std::string_view rest = text;
    detail::take_prefix(rest, "\xEF\xBB\xBF"); // A byte-order mark.
    for (std::size_t number = 1; !rest.empty(); ++number) {
        const std::string_view line = detail::trimmed(without_comment(detail::take_until(rest, '\n')));
        try {
            if (!line.empty())
                suppressions.rules_.push_back(parse_rule(line));
        } catch (const Refusal& refusal) {
            refuse_file(detail::text("line {}: {}", number, detail::printable(refusal.why)));
        }
    }
    return suppressions;
}

bool Suppressions::match(const findings::Entry& entry) const {
    return std::any_of(rules_.begin(), rules_.end(), [&](const Rule& rule) {
        const auto is_match = [&](const findings::Side& side) { return matches(rule, side); };
        const bool is_unconditional = rule.kernel.empty() && rule.function.empty() && rule.file.empty();
        return rule.kinds[static_cast<std::size_t>(entry.kind)] &&
               (is_unconditional || std::any_of(entry.sides.begin(), entry.sides.end(), is_match));
    });
}

} // namespace latecu::emulator
