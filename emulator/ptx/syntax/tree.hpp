// A PTX module as the parser leaves it: every name resolved, every constant folded and every operand checked.
#pragma once

#include "keywords.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace latecu::ptx {

/// A position in one of the tree's tables.
using Index = std::uint32_t;
inline constexpr Index no_index = UINT32_MAX;

/// An opcode with its modifiers. Instructions that are spelled alike share one.
struct Form {
    bool has(Modifier modifier) const { return std::ranges::find(modifiers, modifier) != modifiers.end(); }
    Type type() const { return types[0]; }

    std::string_view name; ///< As written: "ld.global.v4.f32".
    Opcode opcode{};
    std::uint8_t vector = 1;             ///< 4 for `.v4`.
    std::array<Type, 4> types{};         ///< In the order written: a conversion's result, then its source.
    std::array<Space, 2> spaces{};       ///< Likewise. Only copies have two.
    std::span<const Modifier> modifiers; ///< The other words, likewise.
    /// False for the families of which only the names in the operands are checked (bulk copies, wgmma and the like).
    /// Their operands' `is_written` and `type` say nothing.
    bool is_checked = true;
};

struct Operand {
    enum class Kind : std::uint8_t {
        none,      ///< No guard, or the sink `_`.
        reg,       ///< `index` is into Function::registers. In an address, `value` is the offset.
        immediate, ///< `value` is its bits as a `type`, zero-extended. A predicate is 0 or 1.
        special,   ///< `index` is a Special, and `value` its component (x is 0) or number.
        variable,  ///< The address of Module::variables[index] in its own space, plus `value`.
        function,  ///< Module::functions[index]; never an alias.
        label,     ///< Function::instructions[index], or the function's end.
        list,      ///< `elements`: `{a, b}`, a vector register, `(a, b)`, or a texture's `[handle, {x, y}]`.
        pair       ///< Two `elements`: `a|b`.
    };

    Kind kind = Kind::none;
    /// What the instruction takes it (or each element) for. A register may be wider in `ld`, `st` and `cvt`. For an
    /// address it is the type of the base.
    Type type = Type::none;
    bool is_address : 1 = false; ///< In brackets.
    bool is_written : 1 = false; ///< A result. Set on a list and on its elements.
    bool is_negated : 1 = false; ///< `!p`, or `-a` in `vmad`.
    /// A video instruction's selector: how many digits it has, and whether they number bytes (`.b3210`) or halves.
    std::uint8_t selector_digits : 3 = 0;
    bool selects_halves : 1 = false;
    Index index = 0;
    std::uint64_t value = 0; ///< Offsets wrap round. With a selector, its digits: 0x3210.
    std::span<const Operand> elements;
};

/// Operands are as written, but for two. `call` always has three: a list of results, a function or a register, and a
/// list of arguments. The second of `brx.idx` is a list of labels. Operands that compute (`%r1+4`, `array[%r1]`) have
/// been turned into instructions of their own, on the same line.
struct Instruction {
    const Form* form = nullptr;
    std::span<const Operand> operands;
    Index guard = no_index; ///< A predicate in Function::registers.
    bool is_guard_negated = false;
    std::uint32_t line = 0;    ///< In the PTX text, from 1.
    Index location = no_index; ///< Into Module::locations.
};

/// What a `.loc` says.
struct Location {
    Index file = no_index; ///< Into Module::files.
    std::uint32_t line = 0, column = 0;
    Index inlined_at = no_index; ///< An earlier location, if this code was inlined there.
    Index function = no_index;   ///< If so, its name in Module::inlined_functions.
};

/// A scalar register. Each component of a vector register is one.
struct Register {
    std::string_view name;
    Type type = Type::none;
};

/// An address in a variable's initial value, to be filled in on loading.
struct Relocation {
    std::uint64_t offset = 0; ///< Where it goes.
    std::uint8_t size = 8;
    std::uint8_t shift = 0;   ///< The address is first shifted right by this many bits: 8 for `0xff00(name)`.
    bool is_generic = false;  ///< Otherwise a variable's address is the one in its own space.
    bool is_function = false; ///< Whether `index` is into Module::functions or Module::variables.
    Index index = 0;
    std::uint64_t addend = 0;
};

enum class Linkage : std::uint8_t {
    internal,
    visible,
    weak,    ///< Also `.common`.
    external ///< Declared, and defined nowhere in the text. In shared memory, that is the dynamic part.
};

/// A variable in memory, or a parameter.
struct Variable {
    std::string_view name;
    Space space = Space::global; ///< `reg` only for a parameter.
    Type type = Type::none;      ///< Of a scalar element.
    Linkage linkage = Linkage::internal;
    bool is_managed = false;
    Index function = no_index;       ///< Whose parameter or inner variable it is.
    Index first_register = no_index; ///< For a `.reg` parameter of a defined function. A vector's follow one another.
    std::uint32_t line = 0;
    std::uint64_t size = 0, alignment = 1; ///< In bytes. `name[]` with no initial value has size 0.
    /// A parameter's place among its function's parameters or results; that of a `.param` variable in a body among
    /// Function::argument_bytes.
    std::uint64_t offset = 0;
    std::span<const std::byte> initial; ///< The first bytes. The rest are zero.
    std::span<const Relocation> relocations;
};

/// The performance directives. Zeros stand for those that are absent.
struct Tuning {
    using Size = std::array<std::uint32_t, 3>;
    Size max_threads{}, required_threads{}, required_cluster{};
    std::uint32_t max_registers = 0, min_blocks = 0, max_cluster_rank = 0;
    bool needs_cluster = false;
};

struct Function {
    std::string_view name;
    bool is_kernel = false;
    Linkage linkage = Linkage::internal; ///< `external` ones have no body: `vprintf`, for one.
    std::uint32_t line = 0;
    Tuning tuning;
    std::vector<Index> parameters, results; ///< Into Module::variables.
    std::vector<Index> variables;           ///< Those that its body declares, in any scope.
    /// Room for the `.param` variables that its calls pass. Scopes that are not open together overlap.
    std::uint64_t argument_bytes = 0;
    std::vector<Register> registers; ///< Only those that are used.
    std::vector<Instruction> instructions;
    /// What its instructions name, each once: variables (its own too), and functions that it calls or points to.
    std::vector<Index> used_variables, used_functions;
};

/// It does not refer to the text that it was read from, and moving it leaves its views and pointers valid.
struct Module {
    int version = 0;                 ///< 85 for 8.5. The newest, if several modules were linked.
    int target = 0;                  ///< 90 for sm_90 or compute_90. Likewise.
    bool needs_exact_target = false; ///< sm_90a.
    int address_bits = 64;
    std::vector<Function> functions;
    std::vector<Variable> variables;
    std::vector<Location> locations;
    std::vector<std::string> files;             ///< Empty where no `.file` gives the name.
    std::vector<std::string> inlined_functions; ///< Empty where `.debug_str` lacks the name.
    std::shared_ptr<void> storage;              ///< What the views point into.
};

} // namespace latecu::ptx
