// Parses a module's top-level directives, and links modules that follow one another in the text.
#include "../arithmetic/float_mode.hpp"
#include "body.hpp"

#include <utility>

namespace latecu::ptx {
namespace {

using Kind = Tokens::Kind;

void sort_and_drop_repeats(std::vector<Index>& indexes) {
    std::ranges::sort(indexes);
    indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());
}

class ModuleReader {
public:
    ModuleReader(std::string_view text, const ParseOptions& options) : parser_(text), options_(options) {}

    Module read() {
        if (in_.peek() != ".version")
            in_.fail("a module starts with .version");
        while (in_.kind() != Kind::end) {
            parser_.scopes.open();
            read_header();
            while (in_.kind() != Kind::end && in_.peek() != ".version")
                read_directive();
            parser_.scopes.close();
            parser_.files.clear();
            name_inlined_functions();
        }
        finish();
        return std::move(module_);
    }

private:
    void read_header() {
        in_.take();
        read_version();
        if (in_.peek() != ".target")
            in_.fail("there is no .target");
        read_directive();
        if (module_.target == 0)
            in_.fail("there is no .target");
    }

    void read_version() {
        const std::string_view text = in_.peek();
        const std::size_t dot = std::min(text.find('.'), text.size());
        const auto major = to_decimal(text.substr(0, dot)),
                   minor = to_decimal(text.substr(std::min(dot + 1, text.size())));
        if (!major || !minor || *major > 999 || *minor > 9)
            in_.fail("{} is not a version", quote(text));
        const int version = static_cast<int>(*major * 10 + *minor), newest = options_.newest_version;
        if (version > newest)
            throw ParseError(in_.line(),
                             detail::text(".version {} is newer than {}.{}, the newest that this driver reads", text,
                                          newest / 10, newest % 10),
                             ParseError::Cause::version_too_new);
        module_.version = std::max(module_.version, version);
        in_.take();
    }

    void read_target() {
        for (const std::string_view option : {"debug", "texmode_unified", "texmode_independent", "map_f64_to_f32"})
            if (in_.accept(option))
                return;
        std::string_view name = in_.peek();
        const bool is_exact = name.ends_with('a');
        name.remove_suffix(is_exact || name.ends_with('f'));
        const bool has_prefix = name.starts_with("sm_") || name.starts_with("compute_");
        const auto target = has_prefix ? to_decimal(name.substr(name.find('_') + 1)) : std::nullopt;
        if (!target || *target > 999)
            in_.fail("{} is not a target", quote(in_.peek()));
        module_.target = std::max(module_.target, static_cast<int>(*target));
        module_.needs_exact_target |= is_exact;
        in_.take();
    }

    void read_directive() {
        if (in_.accept(".target")) {
            do
                read_target();
            while (in_.accept(','));
        } else if (in_.accept(".address_size")) {
            module_.address_bits = static_cast<int>(read_number(in_, 64));
            if (module_.address_bits != 32 && module_.address_bits != 64)
                in_.fail("addresses have 32 or 64 bits");
        } else if (in_.accept(".file")) {
            read_file();
        } else if (in_.accept(".section")) {
            read_section();
        } else if (in_.accept(".pragma")) {
            skip_pragma(in_);
        } else if (in_.accept(".alias")) {
            read_alias();
        } else {
            const Linkage linkage = read_linkage();
            if (in_.peek() == ".entry" || in_.peek() == ".func")
                return read_function(linkage);
            if (!at_declaration(in_))
                in_.fail_expecting("a directive");
            for (const Declaration& declared : read_declarations(parser_))
                add_variable(declared.variable, linkage);
            in_.expect(';');
        }
    }

    // Of all the debugging sections, only the strings are kept: they name the functions that were inlined.
    void read_section() {
        const std::string_view section = in_.peek();
        while (!in_.at('{'))
            in_.take();
        if (section != ".debug_str")
            return skip_brackets(in_, '{', '}');
        string_labels_.try_emplace(section, strings_.size());
        for (in_.take(); !in_.accept('}');) {
            const std::string_view token = in_.take();
            if (in_.accept(':'))
                string_labels_[token] = strings_.size();
            else if (const auto byte = to_decimal(token))
                strings_ += static_cast<char>(*byte);
        }
    }

    void name_inlined_functions() {
        for (const auto& [place, index] : std::exchange(parser_.inlined_functions, {}))
            if (const auto label = string_labels_.find(place.first);
                label != string_labels_.end() && place.second < strings_.size() - label->second) {
                const std::string_view rest = std::string_view(strings_).substr(label->second + place.second);
                const std::string_view name = rest.substr(0, rest.find('\0'));
                parser_.expand(name.size());
                module_.inlined_functions[index] = detail::printable(name);
            }
        strings_.clear();
        string_labels_.clear();
    }

    void read_file() {
        const Index file = parser_.file(read_number(in_));
        std::string& path = module_.files[file];
        path.clear();
        do { // Some compilers give the folder apart.
            const std::string_view part = in_.take(Kind::string);
            path.append(path.empty() ? "" : "/").append(detail::printable(part.substr(1, part.size() - 2)));
        } while (in_.kind() == Kind::string);
        while (in_.accept(','))
            read_number(in_, UINT64_MAX);
    }

    Linkage read_linkage() {
        if (in_.accept(".extern"))
            return Linkage::external;
        if (in_.accept(".visible"))
            return Linkage::visible;
        return in_.accept(".weak") || in_.accept(".common") ? Linkage::weak : Linkage::internal;
    }

    // The index that a name already has in this module or, if it is linked, in an earlier one. A new name gets `next`.
    Index place_of(std::string_view name, Symbol::Kind kind, Linkage linkage, std::size_t next) {
        Symbol symbol{.kind = kind, .index = static_cast<Index>(next)};
        if (const auto found = parser_.scopes.find(name)) {
            symbol = found->symbol;
        } else {
            if (linkage != Linkage::internal)
                symbol = linked_.try_emplace(name, symbol).first->second;
            parser_.declare(name, symbol);
        }
        if (symbol.kind != kind)
            in_.fail("{} is both a function and a variable", quote(name));
        return symbol.index;
    }

    // Whether a definition takes the place of what is there.
    bool replaces(std::string_view name, Linkage present, Linkage linkage) const {
        if (present == Linkage::external)
            return true;
        if (present != Linkage::weak && linkage != Linkage::weak)
            in_.fail("{} is defined twice", quote(name));
        return linkage != Linkage::weak;
    }

    void add_variable(Variable variable, Linkage linkage) {
        variable.linkage = linkage;
        if (variable.space == Space::reg || variable.space == Space::param || variable.space == Space::local)
            in_.fail("{} cannot be in .{} outside a function", quote(variable.name), spelling(variable.space));
        if (variable.size == 0 && linkage != Linkage::external)
            in_.fail("{} has no size", quote(variable.name));
        const Index index = place_of(variable.name, Symbol::Kind::variable, linkage, module_.variables.size());
        if (index == module_.variables.size())
            return module_.variables.push_back(variable);

        Variable& present = module_.variables[index];
        if (present.space != variable.space)
            in_.fail("{} was declared in .{} before", quote(variable.name), spelling(present.space));
        if (linkage == Linkage::external)
            present.alignment = std::max(present.alignment, variable.alignment);
        else if (replaces(variable.name, present.linkage, linkage) ||
                 (present.linkage == Linkage::weak && variable.size > present.size))
            present = variable;
    }

    void read_function(Linkage linkage) {
        const std::uint32_t line = in_.line();
        Function function{.is_kernel = in_.take() == ".entry", .linkage = Linkage::external, .line = line};
        if (in_.accept(".attribute"))
            skip_brackets(in_, '(', ')');
        const auto results = function.is_kernel ? std::vector<Declaration>() : read_parameters(parser_);
        function.name = parser_.keep(in_.take(Kind::name));
        const auto parameters = read_parameters(parser_);
        for (const Declaration& parameter : parameters)
            if (function.is_kernel && (parameter.variable.space != Space::param || parameter.variable.size == 0))
                fail_at(parameter.variable.line, "a kernel's parameter has to be a .param with a size");
        read_tuning(function.tuning);

        const Index index = place_of(function.name, Symbol::Kind::function, linkage, module_.functions.size());

        function.results = add_variables(module_, results, index);
        function.parameters = add_variables(module_, parameters, index);
        const bool is_new = index == module_.functions.size();
        if (is_new)
            module_.functions.push_back(function);
        else if (!agree(module_.functions[index], function))
            fail_at(line, "{} was declared with other parameters before", quote(function.name));

        bool is_kept = is_new;
        if (!in_.accept(';')) {
            if (linkage == Linkage::external)
                in_.fail("{} is .extern, so it cannot have a body", quote(function.name));
            is_kept = replaces(function.name, module_.functions[index].linkage, linkage);
            function.linkage = linkage;
            read_body(parser_, forms_, function, index, [this] { read_directive(); });
        }
        if (is_kept)
            module_.functions[index] = std::move(function);
    }

    bool agree(const Function& one, const Function& other) const {
        const auto same = [&](Index a, Index b) { return module_.variables[a].size == module_.variables[b].size; };
        return one.is_kernel == other.is_kernel && std::ranges::equal(one.results, other.results, same) &&
               std::ranges::equal(one.parameters, other.parameters, same);
    }

    std::uint32_t read_positive() {
        const auto number = static_cast<std::uint32_t>(read_number(in_));
        if (number == 0)
            in_.fail("a performance directive needs a number above 0");
        return number;
    }

    Tuning::Size read_size() {
        return {read_positive(), in_.accept(',') ? read_positive() : 1, in_.accept(',') ? read_positive() : 1};
    }

    void read_tuning(Tuning& tuning) {
        while (in_.kind() == Kind::dotted) {
            if (in_.accept(".maxntid"))
                tuning.max_threads = read_size();
            else if (in_.accept(".reqntid"))
                tuning.required_threads = read_size();
            else if (in_.accept(".reqnctapercluster"))
                tuning.required_cluster = read_size();
            else if (in_.accept(".maxnreg"))
                tuning.max_registers = read_positive();
            else if (in_.accept(".minnctapersm") || in_.accept(".maxnctapersm"))
                tuning.min_blocks = read_positive();
            else if (in_.accept(".maxclusterrank"))
                tuning.max_cluster_rank = read_positive();
            else if (in_.accept(".explicitcluster"))
                tuning.needs_cluster = true;
            else if (in_.accept(".abi_preserve") || in_.accept(".abi_preserve_control"))
                read_number(in_);
            else if (in_.accept(".pragma"))
                skip_pragma(in_);
            else if (!in_.accept(".noreturn") && !in_.accept(".blocksareclusters"))
                in_.fail_expecting("'{' or ';'");
        }
    }

    Index read_function_name() {
        const auto found = parser_.scopes.find(in_.peek());
        if (!found || found->symbol.kind != Symbol::Kind::function)
            in_.fail_expecting("a declared function");
        in_.take();
        return found->symbol.index;
    }

    void read_alias() {
        const Index alias = read_function_name();
        in_.expect(',');
        const Index target = read_function_name();
        const Function& function = module_.functions[alias];
        if (function.linkage != Linkage::external || alias == target || !agree(function, module_.functions[target]))
            in_.fail("the alias {} needs no body of its own, and its function's parameters", quote(function.name));
        aliases_[alias] = target;
        in_.expect(';');
    }

    void finish() {
        const auto redirect = [&](Index& function) {
            if (const auto alias = aliases_.find(function); alias != aliases_.end())
                function = alias->second;
        };
        for (const auto& [alias, target] : aliases_)
            if (aliases_.contains(target))
                fail_at(module_.functions[alias].line, "{} is an alias of an alias",
                        quote(module_.functions[alias].name));
        for (Index* reference : parser_.function_references)
            redirect(*reference);
        for (Function& function : module_.functions) {
            std::ranges::for_each(function.used_functions, redirect);
            sort_and_drop_repeats(function.used_functions);
            sort_and_drop_repeats(function.used_variables);
        }
    }

    ParserState parser_;
    Tokens& in_ = parser_.in;
    Module& module_ = parser_.module;
    ParseOptions options_;
    FormCache forms_;
    std::unordered_map<std::string_view, Symbol> linked_;
    std::unordered_map<Index, Index> aliases_;
    std::string strings_; ///< The present module's `.debug_str`.
    std::unordered_map<std::string_view, std::size_t> string_labels_;
};

} // namespace

Module parse(std::string_view text, const ParseOptions& options) {
    const DefaultFloatMode mode; // For the constants.
    return ModuleReader(text, options).read();
}

} // namespace latecu::ptx
