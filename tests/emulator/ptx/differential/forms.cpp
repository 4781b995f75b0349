// Writes a kernel for each opcode's forms that take the same types, from the parser's own list of forms.
#include "random.hpp"
#include "trial.hpp"

#include "emulator/ptx/syntax/grammar.hpp"
#include "support/text.hpp"

#include <map>
#include <sstream>

namespace differential {
namespace {

using latecu::detail::text;
using namespace latecu::ptx;

constexpr const char* opcodes =
    "abs add addc and bfe bfi bfind bmsk brev clz cnot copysign cos cvt div dp2a dp4a ex2 fma fns lg2 lop3 mad mad24 "
    "madc max min mul mul24 neg not or popc prmt rcp rem rsqrt sad selp set setp shf shl shr sin slct sqrt sub subc "
    "szext tanh testp vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 "
    "vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4 xor";

constexpr std::size_t most_forms_a_kernel = 128;

// The register that holds operand `number` as this type. Results are number 9.
std::string register_for(Type type, std::size_t number) {
    const unsigned bits = bits_of(type);
    return text("{}{}", bits == 1 ? "p" : bits == 16 ? "h" : bits == 64 ? "d" : "r", number);
}

std::string without_types(const std::string& name) {
    std::string stem;
    std::istringstream words(name);
    for (std::string word; std::getline(words, word, '.');)
        if (!find_type(word))
            stem += (stem.empty() ? "" : ".") + word;
    return stem;
}

std::string selector(Random& random, char opcode_end, bool is_result) {
    if (opcode_end == '2' && is_result)
        return random.pick({".h0", ".h1", ".h10"});
    if (opcode_end == '4' && is_result)
        return random.pick({".b0", ".b2", ".b10", ".b31", ".b320", ".b3210"});
    if (opcode_end != '2' && opcode_end != '4')
        return random.pick({".b0", ".b1", ".b2", ".b3", ".h0", ".h1"});
    std::string digits = opcode_end == '2' ? ".h" : ".b";
    for (int lanes = opcode_end - '0', i = 0; i < lanes; ++i)
        digits += std::to_string(random.below(2 * static_cast<unsigned>(lanes)));
    return digits;
}

bool is_scalar_video(std::string_view name) {
    const char last = name[name.find('.') - 1];
    return name[0] == 'v' && last != '2' && last != '4';
}

// Some scalar video forms are refused, since a GPU does not do what the manual says. So is `mad.f32` with no
// rounding, on any GPU since sm_20.
bool is_refused(const std::string& name) {
    const auto has = [&](const char* word) { return name.find(word) != name.npos; };
    if (name.starts_with("mad.") && has(".f32") && !has(".r"))
        return true;
    return is_scalar_video(name) && (has(".sat") || has(".min") || has(".max") || has(".shr"));
}

// The code that leaves one form's result in a register.
struct Snippet {
    Subject subject;
    std::vector<Type> sources;
    Type result = Type::none;
    std::string code;
};

class SnippetWriter {
public:
    SnippetWriter(const std::string& name, Random& random) : syntax_(syntax_of(name, 0)), name_(name), random_(random) {
        syntax_.form.modifiers = syntax_.modifiers;
    }

    int variant_count() const { return form_.opcode == Opcode::lop3 ? 4 : name_[0] == 'v' ? 2 : 1; }

    Snippet write(bool is_variant) {
        const OperandRule& result = syntax_.operand_rules[0];
        const bool is_approximate = form_.has(Modifier::approx) || form_.has(Modifier::full);
        Snippet snippet{
            {name_, is_approximate ? name_ : without_types(name_), is_variant, is_approximate, result.type}};
        // The predicate of a pair, or the carry, comes to be in p8.
        const bool is_paired = result.may_be_paired && form_.type() != Type::f16 && form_.type() != Type::bf16;
        std::string instruction = name_ + ' ' + register_for(result.type, 9) + (is_paired ? "|p8" : "");
        if (is_variant && result.may_select && !is_scalar_video(name_))
            instruction += selector(random_, opcode_end(), true);
        instruction += write_sources(snippet.sources, is_variant);
        if (is_variant)
            snippet.subject.name = instruction;

        std::string& code = snippet.code;
        if (form_.opcode == Opcode::addc || form_.opcode == Opcode::subc || form_.opcode == Opcode::madc) {
            code = text("selp.b32 r8, 1, 0, p{}; add.cc.u32 r8, r8, -1; ", snippet.sources.size());
            snippet.sources.push_back(Type::pred);
        }
        code += instruction + "; ";
        if (form_.has(Modifier::cc))
            code += "addc.u32 r8, 0, 0; setp.ne.u32 p8, r8, 0; ";
        if (result.type == Type::pred)
            code += "selp.b32 r9, 1, 0, p9; ";
        if (is_paired || form_.has(Modifier::cc))
            code += bits_of(result.type) == 64 ? "@p8 xor.b64 d9, d9, 0x5555555500000000; "
                                               : "@p8 xor.b32 r9, r9, 0x55550000; ";
        snippet.result = result.type == Type::pred || bits_of(result.type) == 8 ? Type::b32 : result.type;
        return snippet;
    }

private:
    char opcode_end() const { return name_[name_.find('.') - 1]; }

    std::string write_sources(std::vector<Type>& sources, bool is_variant) {
        // vmad may negate the product or the addend, but not both.
        const bool may_negate = is_variant && form_.opcode == Opcode::vmad && !form_.has(Modifier::po);
        const unsigned negated = may_negate ? random_.pick({0U, 1U, 2U, 3U, 4U, 7U}) : 0;
        std::string list;
        for (const OperandRule& rule : std::span(syntax_.operand_rules).subspan(1)) {
            if (rule.is_optional)
                continue;
            if (rule.is_constant) {
                list += text(", {}", random_.below(256));
                continue;
            }
            const bool is_negated = rule.type == Type::pred ? random_.one_in(3) : (negated >> sources.size() & 1) != 0;
            list += text(", {}{}", !is_negated ? "" : may_negate ? "-" : "!", register_for(rule.type, sources.size()));
            if (is_variant && rule.may_select)
                list += selector(random_, opcode_end(), false);
            sources.push_back(rule.type);
        }
        return list;
    }

    Syntax syntax_;
    const Form& form_ = syntax_.form;
    const std::string& name_;
    Random& random_;
};

Trial trial_of(const std::vector<Type>& sources, std::span<const Snippet> snippets) {
    // Most forms are video instructions, or comparisons that are combined with a predicate. To keep the test quick,
    // they get one case in seven.
    const std::string& name = snippets[0].subject.name;
    const bool is_sampled = name[0] == 'v' || (name.starts_with("set") && sources.size() == 3);
    const std::size_t count = is_sampled ? 256 : case_count, step = is_sampled ? 7 : 1;
    Trial trial{.ptx = ptx_header, .grid = count / 256, .block = 256, .results_each = count};
    trial.ptx += ".visible .entry trial(.param .u64 input, .param .u64 output) {\n"
                 ".reg .pred p<10>; .reg .b16 h<10>; .reg .b32 r<10>; .reg .b64 d<10>, in, out;\n"
                 "mov.u32 r0, %ctaid.x; mov.u32 r1, %tid.x; mad.lo.u32 r0, r0, 256, r1;\n"
                 "ld.param.u64 in, [input]; cvta.to.global.u64 in, in; mad.wide.u32 in, r0, 8, in;\n"
                 "ld.param.u64 out, [output]; cvta.to.global.u64 out, out; mad.wide.u32 out, r0, 8, out;\n";
    for (std::size_t i = 0; i < sources.size(); ++i) {
        trial.ptx += text("ld.global.b64 d{0}, [in+{1}]; cvt.u32.u64 r{0}, d{0}; cvt.u16.u64 h{0}, d{0}; "
                          "setp.ne.u64 p{0}, d{0}, 0;\n",
                          i, trial.input.size() * 8);
        const std::vector<std::uint64_t> values = values_for(sources[i], i, sources.size());
        for (std::size_t taken = 0; taken < count; ++taken)
            trial.input.push_back(values[taken * step]);
    }
    for (const Snippet& snippet : snippets) {
        trial.ptx += text("{}st.global.b{} [out+{}], {};\n", snippet.code, bits_of(snippet.result),
                          trial.subjects.size() * count * 8, register_for(snippet.result, 9));
        trial.subjects.push_back(snippet.subject);
    }
    trial.ptx += "}\n";
    return trial;
}

} // namespace

std::vector<Trial> form_trials() {
    std::vector<Trial> trials;
    std::istringstream names(opcodes);
    for (std::string opcode; names >> opcode;) {
        Random random(1); // Anew, so that a change to one opcode leaves the others' recordings good.
        std::map<std::vector<Type>, std::vector<Snippet>> groups;
        for (const std::string& name : spellings_of(opcode)) {
            if (is_refused(name))
                continue;
            SnippetWriter writer(name, random);
            for (int variant = 0; variant < writer.variant_count(); ++variant) {
                const Snippet snippet = writer.write(variant > 0);
                groups[snippet.sources].push_back(snippet);
            }
        }
        for (const auto& [sources, snippets] : groups)
            for (std::size_t first = 0; first < snippets.size(); first += most_forms_a_kernel)
                trials.push_back(trial_of(sources, std::span(snippets).subspan(
                                                       first, std::min(most_forms_a_kernel, snippets.size() - first))));
    }
    return trials;
}

} // namespace differential
