// Matches an instruction's spelling against the rules in rules.inc.
#include "grammar.hpp"
#include "constants.hpp"

#include <atomic>
#include <map>

namespace latecu::ptx {
namespace {

using Words = std::vector<std::string_view>;

struct RuleText {
    const char *opcodes, *words, *operands = "";
};

constexpr RuleText rule_texts[] = {
#include "rules.inc"
};

// A set is put in place of its name before a rule is split into words, so it may hold several.
constexpr std::pair<std::string_view, const char*> sets[] = {
    {"atomic", "[relaxed|acquire|release|acq_rel] [$scope] [global|$shared] [L2::cache_hint]"},
    {"bits", "b16|b32|b64"},
    {"bfloat", "bf16|bf16x2"},
    {"compare", "$order|equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"edge", "trap|clamp|zero"},
    {"evict1", "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate"},
    {"evict2", "L2::evict_normal|L2::evict_unchanged|L2::evict_first|L2::evict_last"},
    {"factor", "f16|bf16|tf32|f64|e4m3|e5m2|u8|s8|u4|s4|b1"},
    {"fp8", "e4m3x2|e5m2x2"},
    {"geometry", "1d|2d|3d|a1d|a2d|cube|acube|2dms|a2dms"},
    {"half", "f16|f16x2"},
    {"int", "$unsigned|$signed"},
    {"integer", "u8|s8|$int"},
    {"integral", "rni|rzi|rmi|rpi"},
    {"logic", "and|or|xor"},
    {"long", "$word|u64|s64"},
    {"order", "eq|ne|lt|le|gt|ge"},
    {"param", "param|param::entry|param::func"},
    {"prefetch", "L2::64B|L2::128B|L2::256B"},
    {"query", "width|height|depth|channel_data_type|channel_order|normalized_coords|array_size|num_mipmap_levels|"
              "num_samples|force_unnormalized_coords|filter_mode|addr_mode_0|addr_mode_1|addr_mode_2|memory_layout"},
    {"round", "rn|rz|rm|rp"},
    {"scalar", "$bits|$int|f32|f64"},
    {"scope", "cta|cluster|gpu|sys"},
    {"shape", "m8n8k4|m8n8k16|m8n8k32|m8n8k128|m16n8k4|m16n8k8|m16n8k16|m16n8k32|m16n8k64|m16n8k128|m16n8k256|"
              "m16n16k8|m16n16k16|m8n32k16|m32n8k16"},
    {"shared", "shared|shared::cta|shared::cluster"},
    {"signed", "s16|s32|s64"},
    {"space", "const|global|local|$param|$shared"},
    {"stored", "b8|u8|s8|b128|$scalar"},
    {"sum", "f16|f32|f64|s32"},
    {"unsigned", "u16|u32|u64"},
    {"vector", "v2|v4|v8"},
    {"word", "u32|s32"}};

constexpr std::size_t max_words = 20;

Words split(std::string_view text, char separator) {
    Words parts;
    while (!text.empty()) {
        parts.push_back(text.substr(0, text.find(separator)));
        text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
    }
    return parts;
}

bool contains(const Words& words, std::string_view word) {
    return std::ranges::find(words, word) != words.end();
}

struct Choice {
    Words words;
    bool is_optional = false, is_type = false;
};

struct Rule {
    explicit Rule(const RuleText& source) : text(source.words), operands(split(source.operands, ' ')) {
        for (std::size_t at = 0; (at = text.find('$', at)) != text.npos;) {
            const std::string name = text.substr(at + 1, text.find_first_of(" |]", at) - at - 1);
            const auto set = std::ranges::find_if(sets, [&](const auto& entry) { return entry.first == name; });
            text.replace(at, name.size() + 1, set->second);
        }
        for (const std::string_view choice : split(text, ' ')) {
            const bool is_optional = choice[0] == '[';
            const Words words = split(is_optional ? choice.substr(1, choice.size() - 2) : choice, '|');
            if (choice == "...")
                is_checked = false;
            else
                choices.push_back({words, is_optional, find_type(words[0]).has_value()});
        }
    }
    Rule(const Rule&) = delete;

    bool fits(Words types, Words others) const {
        Words used;
        for (const Choice& choice : choices) {
            Words& rest = choice.is_type ? types : others;
            const auto found = std::ranges::find_first_of(rest, choice.words);
            if (found == rest.end() ? !choice.is_optional : choice.is_type && is_checked && found != rest.begin())
                return false;
            if (found != rest.end()) {
                used.push_back(*found);
                rest.erase(choice.is_type ? rest.begin() : found, found + 1);
            }
        }
        // A modifier may be repeated.
        return !is_checked ||
               (types.empty() && std::ranges::all_of(others, [&](auto word) { return contains(used, word); }));
    }

    std::string text;
    Words operands;
    std::vector<Choice> choices;
    bool is_checked = true;
};

using Rules = std::multimap<std::string_view, Rule>;

// It has no static destructor, since a module may be loaded while the process exits.
std::atomic<const Rules*> made_rules = nullptr;

auto rules_of(std::string_view opcode) {
    static const Rules& rules = *[] {
        auto* table = new Rules;
        for (const RuleText& text : rule_texts)
            for (const std::string_view name : split(text.opcodes, '|'))
                table->emplace(name, text);
        return made_rules = table;
    }();
    return rules.equal_range(opcode);
}

// How many registers hold a thread's part of matrix A, B, C or D.
unsigned fragment_size(const Form& form, char matrix) {
    if (form.opcode == Opcode::ldmatrix || form.opcode == Opcode::stmatrix)
        return form.has(Modifier::x4) ? 4 : form.has(Modifier::x2) ? 2 : 1;

    const bool is_factor = matrix == 'A' || matrix == 'B';
    Type type = form.types[0];
    if (form.types[2] != Type::none)
        type = form.types[matrix == 'D' ? 0 : matrix - 'A' + 1];
    else if (form.types[1] != Type::none)
        type = is_factor ? Type::f16 : form.types[matrix == 'C'];
    if (form.opcode == Opcode::wmma && is_factor && type == Type::f16)
        return 8;

    const std::string_view shape = spelling(*std::ranges::find_if(form.modifiers, [](Modifier modifier) {
        return modifier >= Modifier::m8n8k4 && modifier <= Modifier::m32n8k16;
    }));
    const auto side = [&](char name) {
        const std::string_view rest = shape.substr(shape.find(name) + 1);
        return to_decimal(rest.substr(0, rest.find_first_of("nk"))).value_or(0);
    };
    const unsigned elements = side(matrix == 'B' ? 'k' : 'm') * side(matrix == 'A' ? 'k' : 'n');
    const unsigned threads = form.has(Modifier::m8n8k4) && form.types[1] == Type::f16 ? 8 : 32;
    return std::max(1U, elements * std::min(bits_of(type), 32U) / 32 / threads);
}

unsigned least_coordinates(const Form& form) {
    using enum Modifier;
    if (form.has(acube) || form.has(a2dms))
        return 4;
    if (form.has(d3) || form.has(a2d) || form.has(cube) || form.has(d2ms))
        return 3;
    return form.has(d2) || form.has(a1d) ? 2 : form.has(d1);
}

OperandRule operand_rule_of(std::string_view text, const Form& form) {
    const auto has = [&](char mark) { return text.find(mark) != text.npos; };
    OperandRule expected{.is_written = has('='),
                         .is_optional = has('?'),
                         .is_constant = has('#'),
                         .may_be_wider = has('+'),
                         .may_be_sink = has('_'),
                         .may_be_paired = has('|'),
                         .may_select = has('.')};
    std::string_view name = text.substr(text.find_first_not_of("=?#"));
    name = name.substr(0, name.find_first_of("+_|.*"));
    if (has('*') && form.vector > 1)
        expected.count = form.vector;

    if (name[0] == '@') {
        expected.kind = OperandRule::Kind::address;
        expected.space = name == "@1";
    } else if (name == "label") {
        expected.kind = OperandRule::Kind::label;
    } else if (name == "image") {
        expected.kind = OperandRule::Kind::image;
        expected.count = static_cast<std::uint8_t>(least_coordinates(form));
    } else if (name[0] >= 'A' && name[0] <= 'D') {
        expected.type = form.type() == Type::f64 ? Type::b64 : Type::b32;
        expected.count = static_cast<std::uint8_t>(fragment_size(form, name[0]));
    } else if (name == "wide") {
        expected.type = static_cast<Type>(static_cast<int>(form.type()) + 1);
    } else {
        expected.type = is_digit(name[0]) ? form.types[name[0] - '0'] : find_type(name).value_or(Type::none);
    }
    return expected;
}

Syntax syntax_by(const Rule& rule, Opcode opcode, const Words& words) {
    Syntax syntax{{.opcode = opcode, .is_checked = rule.is_checked}};
    Form& form = syntax.form;
    std::size_t types = 0, spaces = 0;
    for (const std::string_view word : words) {
        if (const auto type = find_type(word); type && types < form.types.size())
            form.types[types++] = *type;
        else if (const auto space = find_space(word); space && spaces < form.spaces.size())
            form.spaces[spaces++] = *space;
        else if (word == "v2" || word == "v4" || word == "v8")
            form.vector = static_cast<std::uint8_t>(word[1] - '0');
        else
            syntax.modifiers.push_back(find_modifier(word).value_or(Modifier::other));
    }

    Form whole = form;
    whole.modifiers = syntax.modifiers;
    for (const std::string_view operand : rule.operands)
        syntax.operand_rules.push_back(operand_rule_of(operand, whole));
    const bool is_combined = whole.has(Modifier::and_) || whole.has(Modifier::or_) || whole.has(Modifier::xor_);
    if (is_combined && (opcode == Opcode::set || opcode == Opcode::setp))
        syntax.operand_rules.push_back({.type = Type::pred});
    return syntax;
}

} // namespace

Syntax syntax_of(std::string_view spelling, std::uint32_t line) {
    const std::string_view name = spelling.substr(0, spelling.find('.'));
    const auto opcode = find_opcode(name);
    if (!opcode)
        fail_at(line, "{} is not an instruction", quote(name));
    const Words words = split(spelling.substr(std::min(name.size() + 1, spelling.size())), '.');
    if (words.size() > max_words)
        fail_at(line, "{} has too many modifiers", quote(spelling));

    Words types, others;
    for (const std::string_view word : words)
        (find_type(word) ? types : others).push_back(word);
    const auto [first, last] = rules_of(name);
    for (auto rule = first; rule != last; ++rule)
        if (rule->second.fits(types, others))
            return syntax_by(rule->second, *opcode, words);

    Words known;
    for (auto rule = first; rule != last; ++rule)
        for (const Choice& choice : rule->second.choices)
            known.insert(known.end(), choice.words.begin(), choice.words.end());
    for (const std::string_view word : words)
        if (!contains(known, word))
            fail_at(line, "{} is not a modifier or a type of {}", quote(detail::text(".{}", word)), quote(name));
    fail_at(line, "{} is not a form of {}: a modifier or a type is missing, or does not go with the others",
            quote(spelling), quote(name));
}

std::vector<std::string> spellings_of(std::string_view opcode) {
    std::vector<std::string> all;
    const auto [first, last] = rules_of(opcode);
    for (auto rule = first; rule != last; ++rule) {
        if (!rule->second.is_checked)
            continue;
        std::vector<std::string> starts{std::string(opcode)};
        for (const Choice& choice : rule->second.choices) {
            std::vector<std::string> longer = choice.is_optional ? starts : std::vector<std::string>();
            for (const std::string& start : starts)
                for (const std::string_view word : choice.words)
                    longer.push_back(start + '.' + std::string(word));
            starts = std::move(longer);
        }
        all.insert(all.end(), starts.begin(), starts.end());
    }
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
}

void forget_rules() {
    delete made_rules.exchange(nullptr);
}

} // namespace latecu::ptx
