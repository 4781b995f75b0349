#include "emulator/driver/kernel/ptx.hpp"
#include "emulator/driver/kernel/ptx_tokens.hpp"

namespace latecu::sim {
namespace {

constexpr std::string_view instructions =
    " abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra brev brkpt brx call clz"
    " clusterlaunchcontrol cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2 exit fence fma"
    " fns getctarank griddepcontrol isspacep istypep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max mbarrier"
    " membar min mma mov movmatrix mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu prmt rcp red"
    " redux rem ret rsqrt sad selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st stackrestore stacksave"
    " stmatrix sub subc suld suq sured sust szext tanh tcgen05 tensormap testp tex tld4 trap txq vabsdiff vabsdiff2"
    " vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr"
    " vsub vsub2 vsub4 wgmma wmma xor ";

int newest_version() {
    return level() < 12000 ? 74 : level() < 13020 ? 80 : 92;
}

// A variable or a parameter: `.align 8 .b8 name[24]`.
struct Declaration {
    std::size_t bytes() const { return times(times(scalar_size, lanes), count); }

    std::string name;
    std::string_view opaque_type; // ".texref" and the like.
    std::size_t scalar_size = 0, lanes = 1, count = 1, alignment = 0;
    bool is_real = false, is_managed = false;
};

class Reader {
public:
    explicit Reader(std::string_view text) : in_(text) {}

    Program read() {
        if (in_.peek() != ".version")
            in_.fail("a module starts with .version");
        while (!in_.done())
            read_directive();
        if (program_.target == 0)
            in_.fail("there is no .target");
        std::erase_if(program_.undefined, [&](const std::string& name) {
            return defined_.contains(name) || name == "vprintf" || name == "malloc" || name == "free" ||
                   name.starts_with("__") || !used_.contains(name);
        });
        return std::move(program_);
    }

private:
    void read_directive() {
        const bool is_extern = in_.accept(".extern");
        is_visible_ = in_.accept(".visible");
        if (!in_.accept(".weak"))
            in_.accept(".common");
        const int line = in_.line();
        const std::string_view word = in_.peek();
        if (in_.accept(".version"))
            read_version();
        else if (in_.accept(".target"))
            read_target(line);
        else if (word == ".address_size" || word == ".file")
            in_.skip_line(line);
        else if (word == ".pragma" || word == ".alias")
            in_.skip_past(";");
        else if (word == ".section")
            in_.skip_past("}");
        else if (word == ".entry" || word == ".func")
            read_function(in_.take() == ".entry");
        else if (word == ".global" || word == ".const" || word == ".shared" || word == ".tex")
            read_variables(in_.take(), is_extern);
        else
            in_.fail("syntax error near '" + std::string(word) + "'");
    }

    void read_version() {
        const std::string text(in_.peek());
        const auto version = to_real(text);
        if (!version)
            in_.fail("'" + text + "' is not a version");
        if (*version * 10 > newest_version() + 0.5)
            in_.fail(".version " + text + " is newer than " + std::to_string(newest_version() / 10) + "." +
                         std::to_string(newest_version() % 10) + ", the newest that this driver reads",
                     sys::error_unsupported_ptx_version);
        in_.take();
    }

    void read_target(int line) {
        std::string_view name = in_.peek();
        program_.needs_exact_target |= name.ends_with('a');
        name.remove_suffix(name.ends_with('a') || name.ends_with('f'));
        const auto target = name.starts_with("sm_") ? to_integer(name.substr(3), 10) : std::nullopt;
        if (!target || *target > 999)
            in_.fail("'" + std::string(in_.peek()) + "' is not a target");
        program_.target = std::max(program_.target, static_cast<int>(*target));
        in_.skip_line(line);
    }

    void define(const std::string& name) {
        if (!defined_.insert(name).second && is_visible_)
            in_.fail("'" + name + "' is defined twice");
    }

    Declaration read_type() {
        Declaration type;
        bool describes_pointee = false;
        while (in_.peek().starts_with('.')) {
            const std::string_view word = in_.take();
            const auto number = to_integer(word.substr(std::min<std::size_t>(2, word.size())), 10);
            if (word == ".align") {
                const std::size_t alignment = in_.take_number();
                type.alignment = describes_pointee ? type.alignment : alignment;
            } else if (word == ".ptr") {
                describes_pointee = true;
            } else if (word == ".attribute") {
                in_.expect("(");
                type.is_managed = in_.peek() == ".managed";
                in_.skip_past(")");
            } else if (word.ends_with("ref")) {
                type.opaque_type = word;
                type.scalar_size = 8;
            } else if (word == ".f16x2" || word == ".bf16") {
                type.scalar_size = word == ".bf16" ? 2 : 4;
            } else if (number && word[1] == 'v') {
                type.lanes = *number;
            } else if (number) {
                type.scalar_size = *number / 8;
                type.is_real = word[1] == 'f';
            }
        }
        if (type.scalar_size == 0 || type.lanes == 0)
            in_.fail("a type was expected before '" + std::string(in_.peek()) + "'");
        type.alignment = type.alignment > 0 ? type.alignment : times(type.scalar_size, type.lanes);
        return type;
    }

    Declaration read_name(Declaration declaration) {
        declaration.name = in_.take();
        while (in_.accept("[")) {
            declaration.count = times(declaration.count, in_.peek() == "]" ? 0 : in_.take_number());
            in_.expect("]");
        }
        return declaration;
    }

    // The bits of one literal, as a scalar of the declared type.
    static std::optional<std::uint64_t> to_bits(const Declaration& type, std::string_view text, bool negative) {
        if (!type.is_real) {
            const auto value = to_integer(text);
            return value && negative ? 0 - *value : value;
        }
        const auto value = to_real(text);
        if (!value || type.scalar_size < 4)
            return std::nullopt;
        const double real = negative ? -*value : *value;
        return type.scalar_size == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(real))
                                     : std::bit_cast<std::uint64_t>(real);
    }

    std::optional<std::vector<std::byte>> read_initialiser(const Declaration& type) {
        std::vector<std::byte> bytes;
        bool is_simple = true, follows_value = false;
        for (int depth = 0; depth > 0 || (in_.peek() != ";" && in_.peek() != ",");) {
            const bool negative = in_.accept("-");
            const std::string_view token = in_.take();
            depth += (token == "{") - (token == "}");
            const bool is_value = token != "{" && token != "}" && token != ",";
            const auto bits = to_bits(type, token, negative);
            is_simple &= !is_value || (bits && !follows_value);
            follows_value = is_value;
            for (std::size_t i = 0; bits && i < type.scalar_size; ++i)
                bytes.push_back(static_cast<std::byte>(i < 8 ? *bits >> 8 * i : 0));
        }
        return is_simple ? std::optional(std::move(bytes)) : std::nullopt;
    }

    void read_variables(std::string_view space, bool is_extern) {
        const Declaration type = read_type();
        do {
            const Declaration declared = read_name(type);
            Variable variable{declared.bytes(), space == ".const", declared.is_managed, std::vector<std::byte>()};
            if (in_.accept("="))
                variable.initial = read_initialiser(declared);
            if (variable.size == 0 && variable.initial)
                variable.size = variable.initial->size();

            if (space == ".shared") {
                shared_[declared.name] = variable.size;
            } else if (is_extern) {
                program_.undefined.insert(declared.name);
            } else if (declared.opaque_type == ".texref" || space == ".tex") {
                program_.texture_references.insert(declared.name);
            } else if (declared.opaque_type == ".surfref") {
                program_.surface_references.insert(declared.name);
            } else {
                if (variable.initial && variable.initial->size() > variable.size)
                    in_.fail("'" + declared.name + "' has too many initial values");
                define(declared.name);
                program_.variables[declared.name] = std::move(variable);
            }
        } while (in_.accept(","));
        in_.expect(";");
    }

    Xyz read_size() {
        const auto next = [&] { return static_cast<unsigned>(in_.take_number()); };
        return {next(), in_.accept(",") ? next() : 1, in_.accept(",") ? next() : 1};
    }

    void read_function(bool is_kernel) {
        if (in_.accept(".attribute"))
            in_.skip_past(")");
        if (!is_kernel && in_.accept("("))
            in_.skip_past(")");
        const std::string name(in_.take());
        Signature signature;
        if (in_.accept("(") && !in_.accept(")")) {
            do {
                const Declaration parameter =
                    in_.accept(".reg") && in_.accept(".pred") ? read_name({.alignment = 1}) : read_name(read_type());
                signature.add_parameter(parameter.bytes(), parameter.alignment);
            } while (in_.accept(","));
            in_.expect(")");
        }
        while (in_.peek() != "{" && in_.peek() != ";") {
            const std::string_view word = in_.take();
            if (word == ".maxntid") {
                const Xyz most = read_size();
                signature.most_threads = std::size_t{most.x} * most.y * most.z;
            } else if (word == ".reqntid") {
                signature.required_block = read_size();
            } else if (word == ".reqnctapercluster") {
                signature.required_cluster = read_size();
            } else if (word == ".explicitcluster") {
                signature.needs_cluster = true;
            } else if (word == ".pragma") {
                in_.skip_past(";");
            }
        }
        if (in_.accept(";")) {
            program_.undefined.insert(name);
            return;
        }
        define(name);
        read_body(signature);
        if (is_kernel)
            program_.kernels[name] = std::move(signature);
    }

    void read_body(Signature& signature) {
        std::set<std::string> names;
        for (int depth = 0;;) {
            const int line = in_.line();
            const std::string_view word = in_.take();
            if (word == "{") {
                ++depth;
            } else if (word == "}") {
                if (--depth == 0)
                    break;
            } else if (word == "@") {
                in_.accept("!");
                in_.take();
            } else if (word == ".loc") {
                in_.skip_line(line);
            } else if (word == ".shared" || word == ".local") {
                (word == ".shared" ? signature.shared_bytes : signature.local_bytes) += read_name(read_type()).bytes();
                in_.skip_past(";");
            } else if (word != ";" && !in_.accept(":")) { // Neither empty nor a label.
                if (word[0] != '.' && instructions.find(" " + std::string(word) + " ") == instructions.npos)
                    in_.fail("'" + std::string(word) + "' is not an instruction");
                while (!in_.accept(";"))
                    names.emplace(in_.take());
            }
        }
        for (const auto& [name, size] : shared_)
            signature.shared_bytes += names.contains(name) ? size : 0;
        used_.merge(names);
    }

    Tokens in_;
    Program program_;
    bool is_visible_ = false;
    std::set<std::string> defined_, used_;
    std::map<std::string, std::size_t> shared_;
};

} // namespace

void Signature::add_parameter(std::size_t size, std::size_t alignment) {
    slots.push_back({round_up(parameter_bytes(), alignment), size});
}

Program read_ptx(std::string_view text) {
    return Reader(text).read();
}

} // namespace latecu::sim
