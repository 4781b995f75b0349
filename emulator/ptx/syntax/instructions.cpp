// Parses guards and operands, and turns operands that compute into instructions of their own.
#include "instructions.hpp"

#include <utility>

namespace latecu::ptx {
namespace {

using Kind = Operand::Kind;

Operand immediate(const Constant& constant) {
    return {.kind = Kind::immediate, .type = constant.type, .value = constant.bits};
}

// Which component a word like ".y" names.
std::optional<unsigned> component_of(std::string_view word) {
    const std::size_t found =
        word.size() == 2 && word[0] == '.' ? std::string_view("xyzwrgba").find(word[1]) : word.npos;
    return found == word.npos ? std::nullopt : std::optional(static_cast<unsigned>(found % 4));
}

Type type_of(Special special) {
    if (special == Special::is_explicit_cluster)
        return Type::pred;
    const bool is_wide = special == Special::gridid || special == Special::clock64 || special == Special::globaltimer ||
                         special == Special::current_graph_exec;
    return is_wide ? Type::u64 : Type::u32;
}

bool lacks_rounding(const Form& form) {
    const auto is_other = [](Modifier each) { return each == Modifier::ftz || each == Modifier::sat; };
    return form.opcode == Opcode::mad && form.type() == Type::f32 && std::ranges::all_of(form.modifiers, is_other);
}

} // namespace

const FormCache::Entry& FormCache::find(ParserState& parser, std::string_view spelling, std::uint32_t line) {
    if (const auto found = known_.find(spelling); found != known_.end())
        return found->second;
    Syntax syntax = syntax_of(spelling, line);
    syntax.form.name = parser.keep(spelling);
    syntax.form.modifiers = parser.keep<Modifier>(syntax.modifiers);
    return known_[syntax.form.name] = {parser.keep<Form>({&syntax.form, 1}).data(),
                                       parser.keep<OperandRule>(syntax.operand_rules)};
}

void InstructionReader::read_guard() {
    next_.line = in_.line();
    in_.expect('@');
    next_.is_guard_negated = in_.accept('!');
    const std::string_view name = in_.peek();
    const Operand guard = read_name();
    if (guard.type != Type::pred || guard.kind == Kind::list)
        fail_at(next_.line, "the guard {} is not a predicate", quote(name));
    next_.guard = guard.kind == Kind::reg ? guard.index : compute("mov.pred", Type::pred, {guard}).index;
}

void InstructionReader::read(std::string_view opcode, std::uint32_t line) {
    spelling_ = opcode;
    while (in_.kind() == Tokens::Kind::dotted)
        spelling_ += in_.take();
    const FormCache::Entry& entry = forms_.find(parser_, spelling_, line);
    next_.form = entry.form;
    next_.line = line;
    next_.location = location;
    if (entry.form->opcode == Opcode::call)
        read_call(*entry.form);
    else if (entry.form->opcode == Opcode::bra)
        read_branch();
    else if (entry.form->opcode == Opcode::brx)
        read_indexed_branch(*entry.form);
    else
        read_operands(entry);
    in_.expect(';');
    function_.instructions.push_back(next_);
    next_ = {};
}

void InstructionReader::read_operands(const FormCache::Entry& entry) {
    if (!in_.at(';'))
        do
            stack_.push_back(read_operand());
        while (in_.accept(','));
    if (!in_.at(';'))
        in_.fail_expecting("',' or ';'");
    if (parser_.module.target >= 20 && lacks_rounding(*entry.form))
        fail_at(next_.line, "{} needs a rounding modifier on sm_20 and later", quote(entry.form->name));
    const std::span<Operand> operands = parser_.keep<Operand>(stack_);
    stack_.clear();
    if (entry.form->is_checked)
        OperandChecker(parser_.module, function_, *entry.form, next_.line).check(operands, entry.operand_rules);
    note_uses(next_.operands = operands);
}

void InstructionReader::read_call(const Form& form) {
    Operand results = list_of({}), arguments = results;
    if (in_.at('(')) {
        results = read_list('(', ')');
        in_.expect(',');
    }
    const std::string_view name = in_.peek();
    const Operand target = read_name();
    bool has_more = in_.accept(',');
    if (has_more && in_.at('(')) {
        arguments = read_list('(', ')');
        has_more = in_.accept(',');
    }

    Prototype prototype;
    if (target.kind == Kind::function && !has_more && !parser_.module.functions[target.index].is_kernel) {
        const Function& callee = parser_.module.functions[target.index];
        prototype = {callee.results, callee.parameters};
    } else if (target.kind == Kind::reg && has_more && !is_float(target.type) && bits_of(target.type) >= 32) {
        // A table of functions may stand for their prototype.
        const auto table = parser_.scopes.find(in_.peek());
        const auto entries = table && table->symbol.kind == Symbol::Kind::variable
                                 ? parser_.module.variables[table->symbol.index].relocations
                                 : std::span<const Relocation>();
        if (!entries.empty() && entries[0].is_function) {
            const Function& first = parser_.module.functions[entries[0].index];
            prototype = {first.results, first.parameters};
            in_.take();
        } else {
            prototype = prototypes[read_symbol(Symbol::Kind::call_targets, "a prototype or a list of functions").index];
        }
    } else {
        fail_at(next_.line, "{} cannot be called: that takes a .func, or a register and a prototype", quote(name));
    }
    OperandChecker(parser_.module, function_, form, next_.line).check_call(results, arguments, prototype);
    note_uses(next_.operands = parser_.keep<Operand>(std::array{results, target, arguments}));
}

void InstructionReader::read_branch() {
    const std::span<Operand> target = parser_.keep<Operand>(std::array{Operand{.kind = Kind::label}});
    jumps.push_back({in_.take(Tokens::Kind::name), target.data(), next_.line});
    next_.operands = target;
}

void InstructionReader::read_indexed_branch(const Form& form) {
    Operand index = read_operand();
    OperandChecker(parser_.module, function_, form, next_.line)
        .check({&index, 1}, std::array{OperandRule{.type = Type::u32}});
    in_.expect(',');
    const Symbol list = read_symbol(Symbol::Kind::branch_targets, "a list of branch targets");
    const Operand labels{.kind = Kind::list, .elements = branch_targets[list.index]};
    next_.operands = parser_.keep<Operand>(std::array{index, labels});
    note_uses(next_.operands.first(1));
}

Symbol InstructionReader::read_symbol(Symbol::Kind kind, std::string_view what) {
    const auto found = parser_.scopes.find(in_.peek());
    if (!found || found->symbol.kind != kind)
        in_.fail_expecting(what);
    in_.take();
    return found->symbol;
}

Operand InstructionReader::read_operand() {
    if (in_.at('['))
        return read_address();
    Operand operand = in_.at('{') ? read_list('{', '}') : read_term();
    if (operand.kind == Kind::reg && operand.selector_digits == 0 && !operand.is_negated && in_.accept('+')) {
        const Operand sum{.kind = Kind::immediate, .type = Type::s64, .value = read_integer(in_)};
        if (is_float(operand.type) || bits_of(operand.type) < 16 || bits_of(operand.type) > 64)
            in_.fail("a constant cannot be added to a .{} register", spelling(operand.type));
        return compute("add.s" + std::to_string(bits_of(operand.type)), operand.type, {operand, sum});
    }
    return in_.accept('|') ? list_of(std::array{operand, read_term()}, Kind::pair) : operand;
}

Operand InstructionReader::read_term() {
    const auto at_name = [](const Tokens& in) { return in.kind() == Tokens::Kind::name && in.peek() != "WARP_SZ"; };
    if (in_.at('!') || in_.at('-')) {
        Tokens ahead = in_;
        const bool is_not = ahead.take() == "!";
        if (at_name(ahead)) {
            in_ = ahead;
            Operand operand = read_name();
            if (is_not != (operand.type == Type::pred) || operand.kind == Kind::list)
                in_.fail("'!' goes before a predicate, and '-' before a number");
            operand.is_negated = true;
            return operand;
        }
    }
    if (!at_name(in_))
        return immediate(read_constant(in_));
    Operand operand = read_name();
    if (operand.kind == Kind::variable && in_.at('['))
        return read_element(operand);
    if (operand.kind == Kind::variable && in_.accept('+'))
        operand.value = read_integer(in_);
    return operand;
}

Operand InstructionReader::read_list(char open, char close) {
    const std::size_t start = stack_.size();
    in_.expect(open);
    if (!in_.at(close))
        do
            stack_.push_back(read_term());
        while (in_.accept(','));
    in_.expect(close);
    const Operand list = list_of(std::span(stack_).subspan(start));
    stack_.resize(start);
    return list;
}

Operand InstructionReader::read_address() {
    in_.expect('[');
    Operand address = read_term();
    if (address.kind == Kind::reg && in_.accept('+'))
        address.value = read_integer(in_);
    if (in_.at(',')) {
        std::vector parts{address};
        while (in_.accept(','))
            parts.push_back(in_.at('{') ? read_list('{', '}') : read_term());
        if (parts.back().kind != Kind::list)
            parts.back() = list_of({&parts.back(), 1});
        address = list_of(parts);
    }
    in_.expect(']');
    in_.accept(".unified");
    address.is_address = true;
    return address;
}

// `array[2]` and `array[%r1+2]` count elements. They are an access, except where an address is being taken.
Operand InstructionReader::read_element(Operand array) {
    const Variable& variable = parser_.module.variables[array.index];
    const Opcode opcode = next_.form->opcode;
    const bool is_access = opcode != Opcode::mov && opcode != Opcode::cvta;
    const Operand size = immediate({Type::s64, bytes_of(variable.type)});
    in_.expect('[');
    if (in_.kind() == Tokens::Kind::name && in_.peek() != "WARP_SZ") {
        Operand index = read_name();
        if (index.kind != Kind::reg || is_float(index.type) || bits_of(index.type) < 32)
            in_.fail("an index has to be an integer register");
        const bool is_generic = is_access && next_.form->spaces[0] == Space::generic;
        const std::string take = is_generic ? "cvta." + std::string(spelling(variable.space)) + ".u64" : "mov.u64";
        array = compute(bits_of(index.type) == 32 ? "mad.wide.s32" : "mad.lo.s64", Type::b64,
                        {index, size, compute(take, Type::b64, {array})});
        array.value = in_.accept('+') ? read_integer(in_) * size.value : 0;
        if (!is_access) {
            const Operand offset = immediate({Type::s64, std::exchange(array.value, 0)});
            array = compute("add.s64", Type::b64, {array, offset});
        }
    } else {
        array.value = read_integer(in_) * size.value;
    }
    in_.expect(']');
    array.is_address = is_access;
    return array;
}

Operand InstructionReader::read_name() {
    const std::uint32_t line = in_.line();
    const std::string_view name = in_.take(Tokens::Kind::name);
    if (name == "_")
        return {};
    const auto found = parser_.scopes.find(name);
    if (!found) {
        const Operand special = read_special(name);
        if (special.kind == Kind::none)
            fail_at(line, "{} is not declared", quote(name));
        return special;
    }
    const Symbol& symbol = found->symbol;
    if (symbol.kind == Symbol::Kind::reg)
        return read_register(name, *found);
    if (symbol.kind != Symbol::Kind::variable && symbol.kind != Symbol::Kind::function)
        fail_at(line, "the label {} is not a value", quote(name));
    const Kind kind = symbol.kind == Symbol::Kind::variable ? Kind::variable : Kind::function;
    return {.kind = kind, .type = Type::u64, .index = symbol.index};
}

Index InstructionReader::register_of(std::string_view name, const Scopes::Found& found) {
    std::vector<Register>& all = function_.registers;
    const std::uint64_t key = std::uint64_t{found.symbol.index} << 32 | found.number;
    const auto [entry, is_new] = registers_.try_emplace(key, static_cast<Index>(all.size()));
    if (is_new)
        all.insert(all.end(), found.symbol.vector, {parser_.keep(name), found.symbol.type});
    return entry->second;
}

Operand InstructionReader::read_register(std::string_view name, const Scopes::Found& found) {
    Operand operand{.kind = Kind::reg, .type = found.symbol.type, .index = register_of(name, found)};
    const unsigned vector = found.symbol.vector;
    if (in_.kind() != Tokens::Kind::dotted) {
        if (vector == 1)
            return operand;
        std::vector<Operand> components;
        for (; components.size() < vector; ++operand.index)
            components.push_back(operand);
        return list_of(components);
    }

    const std::string_view word = in_.peek();
    if (const auto component = component_of(word); component && vector > 1 && *component < vector) {
        operand.index += *component;
    } else if (vector == 1 && (word[1] == 'b' || word[1] == 'h') && word.size() <= 6 && to_decimal(word.substr(2))) {
        operand.selects_halves = word[1] == 'h';
        operand.selector_digits = (word.size() - 2) & 7;
        for (const char digit : word.substr(2))
            operand.value = operand.value << 4 | static_cast<unsigned>(digit - '0');
    } else {
        in_.fail("{} has no part {}", quote(name), quote(word));
    }
    in_.take();
    return operand;
}

// Gives the sink if there is no such register.
Operand InstructionReader::read_special(std::string_view name) {
    if (name[0] != '%')
        return {};
    Operand operand{.kind = Kind::special};
    auto special = find_special(name.substr(1));
    const bool is_wide = name.starts_with("%pm") && name.ends_with("_64");
    if (!special || *special >= Special::reserved_smem_offset) {
        name = name.substr(1, name.size() - (is_wide ? 4 : 1));
        const std::size_t digits = name.find_last_not_of("0123456789") + 1;
        const auto number = to_decimal(name.substr(digits));
        special = find_special(name.substr(0, digits));
        if (!special || !number || *special < Special::reserved_smem_offset ||
            *number >= (special == Special::envreg ? 32U
                        : special == Special::pm   ? 8U
                                                   : 2U))
            return {};
        operand.value = *number;
    }
    operand.index = static_cast<Index>(*special);
    operand.type = is_wide ? Type::u64 : type_of(*special);
    if (*special > Special::cluster_nctaid)
        return operand;

    std::array components{operand, operand, operand, immediate({})};
    components[1].value = 1;
    components[2].value = 2;
    const auto component = component_of(in_.peek());
    if (!component)
        return list_of(components);
    in_.take();
    return components[*component];
}

Operand InstructionReader::list_of(std::span<const Operand> elements, Kind kind) {
    return {.kind = kind, .elements = parser_.keep(elements)};
}

// Adds an instruction before the one being read, and returns the new register that holds its result.
Operand InstructionReader::compute(std::string_view spelling, Type type, std::initializer_list<Operand> sources) {
    const Operand result{.kind = Kind::reg, .type = type, .index = static_cast<Index>(function_.registers.size())};
    function_.registers.push_back({"(an operand)", type});
    std::vector all{result};
    all.insert(all.end(), sources);
    const std::span<Operand> operands = parser_.keep<Operand>(all);
    const FormCache::Entry& entry = forms_.find(parser_, spelling, next_.line);
    OperandChecker(parser_.module, function_, *entry.form, next_.line).check(operands, entry.operand_rules);
    note_uses(operands);
    function_.instructions.push_back(
        {.form = entry.form, .operands = operands, .line = next_.line, .location = location});
    return result;
}

void InstructionReader::note_uses(std::span<const Operand> operands) {
    for (const Operand& operand : operands) {
        if (operand.kind == Kind::variable) {
            function_.used_variables.push_back(operand.index);
        } else if (operand.kind == Kind::function) {
            function_.used_functions.push_back(operand.index);
            parser_.function_references.push_back(const_cast<Index*>(&operand.index));
        }
        note_uses(operand.elements);
    }
}

} // namespace latecu::ptx
