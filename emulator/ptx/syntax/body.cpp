// Parses the statements of a function, and resolves its labels.
#include "body.hpp"

#include <map>

namespace latecu::ptx {
namespace {

using Kind = Tokens::Kind;

class BodyReader {
public:
    BodyReader(ParserState& parser, FormCache& forms, Function& function, Index index,
               const std::function<void()>& read_directive)
        : parser_(parser), in_(parser.in), function_(function), index_(index), read_directive_(read_directive),
          instructions_(parser, forms, function) {}

    void read() {
        parser_.scopes.open();
        for (const auto* list : {&function_.results, &function_.parameters})
            for (const Index parameter : *list)
                declare_parameter(parameter);
        read_scope();
        if (!instructions_.jumps.empty()) {
            const auto& jump = instructions_.jumps.front();
            fail_at(jump.line, "the label {} is not declared", quote(jump.label));
        }
    }

private:
    void declare_parameter(Index index) {
        Variable& parameter = parser_.module.variables[index];
        if (parameter.name == "_")
            return;
        if (parameter.space != Space::reg)
            return parser_.declare(parameter.name, {.kind = Symbol::Kind::variable, .index = index});
        const auto vector = static_cast<std::uint8_t>(parameter.size / bytes_of(parameter.type));
        const Symbol symbol{Symbol::Kind::reg, parameter.type, vector, register_declarations_++};
        parser_.declare(parameter.name, symbol);
        parameter.first_register = instructions_.register_of(parameter.name, {symbol});
    }

    // The scope is open already.
    void read_scope() {
        const Tokens::Nested nested(in_);
        const std::size_t first_jump = instructions_.jumps.size();
        const std::uint64_t outer_arguments = arguments_end_;
        for (in_.expect('{'); !in_.at('}');)
            read_statement();
        resolve_jumps(first_jump);
        arguments_end_ = outer_arguments;
        parser_.scopes.close();
        in_.take();
    }

    // Those that this scope has no label for are left to the one outside.
    void resolve_jumps(std::size_t first) {
        auto& jumps = instructions_.jumps;
        const auto resolve = [&](const InstructionReader::Jump& jump) {
            const auto found = parser_.scopes.find(jump.label);
            if (!found || !found->is_innermost)
                return false;
            if (found->symbol.kind != Symbol::Kind::label)
                fail_at(jump.line, "{} is not a label", quote(jump.label));
            jump.operand->index = found->symbol.index;
            return true;
        };
        jumps.erase(std::remove_if(jumps.begin() + static_cast<std::ptrdiff_t>(first), jumps.end(), resolve),
                    jumps.end());
    }

    void read_statement() {
        if (in_.kind() == Kind::name || in_.at('@')) {
            const bool is_guarded = in_.at('@');
            if (is_guarded)
                instructions_.read_guard();
            const std::uint32_t line = in_.line();
            const std::string_view word = in_.take(Kind::name);
            if (!is_guarded && in_.accept(':'))
                read_labelled(word, line);
            else
                instructions_.read(word, line);
        } else if (in_.at('{')) {
            parser_.scopes.open();
            read_scope();
        } else if (in_.accept(".loc")) {
            read_location();
        } else if (in_.accept(".pragma")) {
            skip_pragma(in_);
        } else if (in_.peek() == ".extern" || in_.peek() == ".target") {
            read_directive_();
        } else if (at_declaration(in_)) {
            for (const Declaration& declared : read_declarations(parser_))
                declare(declared);
            in_.expect(';');
        } else if (!in_.accept(';')) {
            in_.fail_expecting("an instruction or '}'");
        }
    }

    void declare(Declaration declared) {
        Variable& variable = declared.variable;
        if (variable.space == Space::reg) {
            const Symbol symbol{Symbol::Kind::reg, variable.type, declared.vector, register_declarations_++,
                                declared.count.value_or(0)};
            if (!declared.count)
                parser_.declare(variable.name, symbol);
            else if (!parser_.scopes.declare_numbered(variable.name, symbol))
                in_.fail("{} is defined twice", quote(variable.name));
            return;
        }
        if (variable.size == 0)
            in_.fail("{} has no size", quote(variable.name));
        if (variable.space == Space::param) {
            variable.offset = place(in_, variable, arguments_end_);
            function_.argument_bytes = std::max(function_.argument_bytes, arguments_end_);
        }
        function_.variables.push_back(add_variables(parser_.module, {&declared, 1}, index_)[0]);
        parser_.declare(variable.name, {.kind = Symbol::Kind::variable, .index = function_.variables.back()});
    }

    void read_labelled(std::string_view label, std::uint32_t line) {
        Symbol symbol{.kind = Symbol::Kind::label, .index = static_cast<Index>(function_.instructions.size())};
        if (in_.accept(".branchtargets")) {
            symbol = {.kind = Symbol::Kind::branch_targets,
                      .index = static_cast<Index>(instructions_.branch_targets.size())};
            instructions_.branch_targets.push_back(read_branch_targets());
        } else if (in_.peek() == ".callprototype" || in_.peek() == ".calltargets") {
            symbol = {.kind = Symbol::Kind::call_targets, .index = static_cast<Index>(instructions_.prototypes.size())};
            instructions_.prototypes.push_back(in_.take() == ".callprototype" ? read_prototype() : read_call_targets());
        }
        if (!parser_.scopes.declare(label, symbol))
            fail_at(line, "{} is defined twice", quote(label));
    }

    std::span<const Operand> read_branch_targets() {
        const std::uint32_t line = in_.line();
        std::vector<std::string_view> labels;
        do {
            const std::string_view name = in_.take(Kind::name);
            if (!in_.accept('<')) {
                labels.push_back(name);
                continue;
            }
            const std::uint64_t count = read_number(in_);
            parser_.expand(count * (sizeof(Operand) + name.size()));
            for (std::uint64_t i = 0; i < count; ++i)
                labels.push_back(parser_.keep(std::string(name) + std::to_string(i)));
            in_.expect('>');
        } while (in_.accept(','));
        in_.expect(';');

        const auto targets = parser_.keep<Operand>(std::vector(labels.size(), Operand{.kind = Operand::Kind::label}));
        for (std::size_t i = 0; i < labels.size(); ++i)
            instructions_.jumps.push_back({labels[i], &targets[i], line});
        return targets;
    }

    Prototype read_prototype() {
        const auto read_list = [&] {
            return parser_.keep<Index>(add_variables(parser_.module, read_parameters(parser_), index_));
        };
        Prototype prototype{read_list()};
        in_.take(Kind::name);
        prototype.parameters = read_list();
        while (in_.kind() == Kind::dotted)
            if (in_.take() != ".noreturn")
                read_number(in_);
        in_.expect(';');
        return prototype;
    }

    Prototype read_call_targets() {
        const Function* function = nullptr;
        do {
            const auto found = parser_.scopes.find(in_.peek());
            if (!found || found->symbol.kind != Symbol::Kind::function)
                in_.fail_expecting("a function");
            function = &parser_.module.functions[found->symbol.index];
            in_.take();
        } while (in_.accept(','));
        in_.expect(';');
        return {function->results, function->parameters};
    }

    using LocationKey = std::array<std::uint32_t, 3>;

    LocationKey read_place() {
        const auto next = [&] { return static_cast<std::uint32_t>(read_number(in_)); };
        return {parser_.file(next()), next(), next()};
    }

    void read_location() {
        std::vector<Location>& all = parser_.module.locations;
        const LocationKey place = read_place();
        Location location{place[0], place[1], place[2]};
        while (in_.accept(',')) {
            if (in_.accept("function_name")) {
                const std::string_view label = in_.take();
                location.function = parser_.inlined_function(label, in_.accept('+') ? read_number(in_) : 0);
            } else if (in_.accept("inlined_at")) {
                const LocationKey caller = read_place();
                const auto [entry, is_new] = latest_.try_emplace(caller, static_cast<Index>(all.size()));
                if (is_new)
                    all.push_back({caller[0], caller[1], caller[2]});
                location.inlined_at = entry->second;
            } else {
                in_.fail_expecting("'function_name' or 'inlined_at'");
            }
        }
        latest_[place] = instructions_.location = static_cast<Index>(all.size());
        all.push_back(location);
    }

    ParserState& parser_;
    Tokens& in_;
    Function& function_;
    Index index_;
    const std::function<void()>& read_directive_;
    InstructionReader instructions_;
    Index register_declarations_ = 0;
    std::uint64_t arguments_end_ = 0;
    std::map<LocationKey, Index> latest_; ///< `inlined_at` means the latest location at its place.
};

} // namespace

std::vector<Index> add_variables(Module& module, std::span<const Declaration> declarations, Index function) {
    std::vector<Index> places;
    for (const Declaration& declared : declarations) {
        places.push_back(static_cast<Index>(module.variables.size()));
        module.variables.push_back(declared.variable);
        module.variables.back().function = function;
    }
    return places;
}

void read_body(ParserState& parser, FormCache& forms, Function& function, Index index,
               const std::function<void()>& read_directive) {
    BodyReader(parser, forms, function, index, read_directive).read();
}

} // namespace latecu::ptx
