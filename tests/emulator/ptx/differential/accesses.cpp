// Loads, stores and atomics of each type in each state space, and tests of addresses.
#include "frame.hpp"
#include "random.hpp"

#include "support/text.hpp"

#include <sstream>
#include <utility>

namespace differential {
namespace {

using latecu::detail::text;
using namespace latecu::ptx;

std::vector<std::string> words_of(const std::string& list) {
    std::istringstream words(list);
    return {std::istream_iterator<std::string>(words), {}};
}

/// A way to reach memory: an instruction's modifiers, and the register with the address of the thread's cell.
struct Route {
    std::string modifiers, cell;

    bool is_in(const char* space) const { return cell.ends_with(space); }
    // A generic access is one form, wherever it leads.
    std::string note() const { return cell.starts_with("to_") && !is_in("global") ? cell : ""; }
};

// Gives each thread a cell of 16 bytes in each space. `in_shared` is its address, and `to_shared` the generic one.
// The constant cells hold the first of the input.
Frame frame_with_cells(std::size_t blocks, std::size_t threads, const std::vector<std::uint64_t>& input) {
    std::string constants;
    for (std::size_t i = 0; i < 2 * threads; ++i)
        constants += text("{}{:#x}", i == 0 ? "" : ", ", input[i]);
    Frame frame(blocks, threads, input,
                text(".global .align 16 .b8 global_cells[{}]; .shared .align 16 .b8 shared_cells[{}];\n"
                     ".const .align 16 .b64 const_cells[] = {{{}}};",
                     16 * blocks * threads, 16 * threads, constants));
    frame.write(".local .align 16 .b8 local_cells[16]; mov.u32 r0, %tid.x;");
    for (const auto& [space, index] :
         {std::pair{"global", "thread"}, {"shared", "r0"}, {"const", "r0"}, {"local", "0"}})
        frame.write(text(".reg .b64 in_{0}, to_{0}; mov.u64 in_{0}, {0}_cells; mad.wide.u32 in_{0}, {1}, 16, in_{0}; "
                         "cvta.{0}.u64 to_{0}, in_{0};",
                         space, index));
    frame.write("ld.global.v2.b64 {d14, d15}, [in];");
    return frame;
}

std::string fill_cell(const Route& route) {
    const std::string space = route.cell.substr(3);
    return text("st.{0}.v2.b64 [in_{0}], {{d14, d15}}; ", space);
}

std::string show_cell(const Route& route) {
    const std::string space = route.cell.substr(3);
    return text("ld.{0}.v2.b64 {{d12, d13}}, [in_{0}]; st.global.v2.b64 [out+16], {{d12, d13}}; ", space);
}

/// An operand of `count` registers. Sources start at number 0, and results at 8.
struct Registers {
    unsigned bits, count;

    std::string vector() const { return count == 1 ? "" : text(".v{}", count); }
    std::string list(unsigned first) const {
        std::string names;
        for (unsigned i = 0; i < count; ++i)
            names += (i == 0 ? "" : ", ") + register_of(bits, first + i);
        return count == 1 ? names : '{' + names + '}';
    }
    std::string read_sources() const {
        std::string code;
        for (unsigned i = 0; i < count; ++i)
            code += text("ld.global.b{} {}, [in+{}]; ", bits, register_of(bits, i), 16 + i * bits / 8);
        return code;
    }
    std::string show_results() const {
        std::string code;
        for (unsigned i = 0; i < count; ++i)
            code += text("st.global.b{} [out+{}], {}; ", bits, i * bits / 8, register_of(bits, 8 + i));
        return code;
    }
};

// Leaves in d7 an address for `size` bytes. The executor has a path for each of these patterns.
std::string choose_address(Random& random, const Route& route, unsigned size, bool may_coincide) {
    const char* const patterns[] = {"mov.u32 r7, thread;", "mul.lo.u32 r7, thread, 37; and.b32 r7, r7, 63;",
                                    "sub.u32 r7, 63, thread;", "mov.u32 r7, 5;"};
    const std::string index = patterns[random.below(may_coincide ? 4 : 3)];
    if (route.is_in("local"))
        return text("{} and.b32 r7, r7, {}; mad.wide.u32 d7, r7, {}, {}; ", index, 16 / size - 1, size, route.cell);
    return text("{} mad.wide.s32 d7, thread, -16, {}; mad.wide.u32 d7, r7, {}, d7; ", index, route.cell,
                random.one_in(4) ? 16 : size);
}

// Calls `action(type's name, registers, size)` for each type, in each vector, and in registers of each width.
template <class Action>
void for_each_shape(const Action& action) {
    for (const std::string& name : words_of("b8 u8 s8 b16 u16 s16 b32 u32 s32 f32 b64 u64 s64 f64 b128")) {
        const unsigned bits = bits_of(*find_type(name));
        for (unsigned count = 1; count <= 4 && count * bits <= 128; count *= 2)
            for (unsigned width = std::max(bits, 16U); width <= std::max(bits, name[0] == 'f' ? 0U : 64U); width *= 2)
                action(name, Registers{width, count}, count * bits / 8);
    }
}

Trial transfer_trial(const std::string& opcode, const Route& route) {
    constexpr std::size_t threads = 64;
    Random random(1);
    std::vector<std::uint64_t> input(threads * Frame::input_words);
    for (std::uint64_t& word : input)
        word = random.bits();
    Frame frame = frame_with_cells(1, threads, input);
    if (!route.is_in("const"))
        frame.write(fill_cell(route) + "bar.sync 0;");
    std::string last;
    for_each_shape([&](const std::string& type, const Registers& registers, unsigned size) {
        const std::string form = text("{}{}{}.{}", opcode, route.modifiers, registers.vector(), type);
        const std::string note =
            std::exchange(last, form) == form ? text("{}, in {} bits", route.cell, registers.bits) : route.note();
        const std::string address = choose_address(random, route, size, opcode != "st");
        if (opcode == "st")
            frame.add(form, note,
                      text("{}{}{}bar.sync 0; {} [d7], {}; bar.sync 0; {}", fill_cell(route), registers.read_sources(),
                           address, form, registers.list(0), show_cell(route)));
        else
            frame.add(form, note,
                      text("{}{} {}, [d7]; {}", address, form, registers.list(8), registers.show_results()));
    });
    return frame.finish();
}

// For each thread the cell's old value and two operands, each of 16 bytes that are filled with values of the type.
std::vector<std::uint64_t> atomic_input(Type type, std::size_t count, std::size_t step) {
    const unsigned bits = std::min(bits_of(type), 64U);
    std::vector<std::uint64_t> input(count * Frame::input_words);
    for (std::size_t position = 0; position < 3; ++position) {
        const std::vector<std::uint64_t> values = values_for(type == Type::b128 ? Type::b64 : type, position, 3);
        for (std::size_t i = 0; i < count; ++i)
            for (unsigned at = 0; at < 128; at += bits)
                input[i * Frame::input_words + position * 2 + at / 64] |= values[(i * step + at * 4) % case_count]
                                                                          << at % 64;
    }
    return input;
}

void add_atomics(Frame& frame, const std::string& operation, const std::string& type, const Registers& registers) {
    static const Route routes[] = {
        {".global", "in_global"}, {"", "to_global"}, {".shared", "in_shared"}, {"", "to_shared"}};
    const std::string sources =
        registers.list(0) + (operation == "cas" ? ", " + register_of(registers.bits, 1) : std::string());
    frame.write(registers.read_sources());
    if (operation == "cas")
        frame.write(text("ld.global.b{} {}, [in+32];", registers.bits, register_of(registers.bits, 1)));
    for (const Route& route : std::span(routes).first(registers.count > 1 ? 2 : std::size(routes))) {
        const std::string rest = text("{}.{}{}.{}", route.modifiers, operation, registers.vector(), type);
        frame.add("atom" + rest, route.note(),
                  text("{}atom{} {}, [{}], {}; {}{}", fill_cell(route), rest, registers.list(8), route.cell, sources,
                       registers.show_results(), show_cell(route)));
        if (operation == "cas" || operation == "exch")
            continue;
        frame.add("red" + rest, route.note(),
                  text("{}red{} [{}], {}; {}", fill_cell(route), rest, route.cell, sources, show_cell(route)));
        // Only these leave the same in whatever order threads come.
        if (!is_float(*find_type(type)) && operation != "inc" && operation != "dec" && !route.modifiers.empty())
            frame.add("red" + rest, "four threads to a cell",
                      text("{}and.b32 r7, thread, 0x21; mad.wide.s32 d7, r7, -16, {}; bar.sync 0; red{} [d7], {}; "
                           "bar.sync 0; {}",
                           fill_cell(route), route.cell, rest, sources, show_cell(route)));
    }
}

// Vectors of floats have some operations that single ones lack.
Trial atomic_trial(const std::string& name, const std::string& operations, const std::string& on_vectors = "") {
    const Type type = *find_type(name);
    const unsigned bits = bits_of(type);
    // Floats get every pair of edge values, and some seeded ones. Integers get one case in seven.
    const std::size_t blocks = is_float(type) ? 5 : 1;
    Frame frame = frame_with_cells(blocks, 256, atomic_input(type, blocks * 256, is_float(type) ? 1 : 7));
    for (const std::string& operation : words_of(operations))
        add_atomics(frame, operation, name, {bits, 1});
    for (const std::string& operation : words_of(on_vectors))
        for (unsigned count = 2; count * bits <= 128; count *= 2)
            add_atomics(frame, operation, name, {bits, count});
    return frame.finish();
}

Trial address_trial() {
    Frame frame = frame_with_cells(1, 32, std::vector<std::uint64_t>(32 * Frame::input_words));
    frame.write(".reg .b64 in_param, to_param; mov.u64 in_param, output; cvta.param.u64 to_param, in_param;");
    // Adding the input, which is zero, keeps a compiler from knowing the answers.
    for (const std::string& space : words_of("global shared shared::cta const local param")) {
        std::string code;
        int place = 0;
        for (const char* origin : {"global", "shared", "const", "local", "param"})
            code +=
                text("add.u64 d0, to_{}, d14; isspacep.{} p0, d0; selp.b32 r0, 1, 0, p0; st.global.b32 [out+{}], r0; ",
                     origin, space, 4 * place++);
        frame.add("isspacep." + space, "", code);
        const std::string origin = space.substr(0, space.find(':'));
        frame.add(text("cvta.{}.u64", space), "",
                  text("add.u64 d0, in_{0}, d14; cvta.{1}.u64 d0, d0; sub.u64 d0, d0, to_{0}; st.global.b64 [out], d0;",
                       origin, space));
        frame.add(text("cvta.to.{}.u64", space), "",
                  text("add.u64 d0, to_{0}, d14; cvta.to.{1}.u64 d0, d0; sub.u64 d0, d0, in_{0}; "
                       "st.global.b64 [out], d0;",
                       origin, space));
    }
    return frame.finish();
}

} // namespace

std::vector<Trial> access_trials() {
    std::vector<Trial> trials;
    const Route routes[] = {{".global", "in_global"},
                            {".shared", "in_shared"},
                            {".local", "in_local"},
                            {"", "to_global"},
                            {"", "to_shared"},
                            {"", "to_local"},
                            {".relaxed.gpu.global", "in_global"},
                            {".relaxed.cta", "to_shared"}};
    for (const char* opcode : {"ld", "st"})
        for (const Route& route : routes)
            trials.push_back(transfer_trial(opcode, route));
    trials.push_back(transfer_trial("ld", {".const", "in_const"}));
    trials.push_back(transfer_trial("ld", {"", "to_const"}));

    trials.push_back(atomic_trial("b16", "cas"));
    for (const char* type : {"b32", "b64"})
        trials.push_back(atomic_trial(type, "cas exch and or xor"));
    trials.push_back(atomic_trial("b128", "cas exch"));
    trials.push_back(atomic_trial("u32", "add min max inc dec"));
    for (const char* type : {"s32", "u64"})
        trials.push_back(atomic_trial(type, "add min max"));
    trials.push_back(atomic_trial("s64", "min max"));
    trials.push_back(atomic_trial("f32", "add", "add"));
    trials.push_back(atomic_trial("f64", "add"));
    for (const char* type : {"f16", "f16x2", "bf16", "bf16x2"})
        trials.push_back(atomic_trial(type, "add.noftz", "add.noftz min.noftz max.noftz"));

    trials.push_back(address_trial());
    return trials;
}

} // namespace differential
