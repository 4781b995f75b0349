// The numbers are so small that every sum is exact, in whatever order it is made.
#include "random.hpp"
#include "trial.hpp"

#include "emulator/ptx/arithmetic/formats.hpp"
#include "support/text.hpp"

#include <cstring>
#include <tuple>

namespace differential {
namespace {

using latecu::detail::text;
namespace arithmetic = latecu::ptx::arithmetic;

constexpr unsigned threads = 64, bytes_each = 64, pool_bytes = 8192;

/// A type of element. The input has a pool of each, in this order.
struct Element {
    std::string_view name;
    unsigned bits;
};
constexpr Element elements[] = {{"f16", 16}, {"bf16", 16}, {"tf32", 32}, {"f32", 32}, {"f64", 64},
                                {"e4m3", 8}, {"e5m2", 8},  {"s32", 32},  {"s8", 8},   {"u8", 8},
                                {"s4", 4},   {"u4", 4},    {"b1", 1}};

const Element& element(std::string_view name) {
    return *std::ranges::find(elements, name, &Element::name);
}

std::uint64_t draw(Random& random, std::string_view type) {
    const std::uint64_t bits = random.bits();
    const float number = static_cast<float>(bits % 13) / 2 - 3;
    for (const auto& [name, format] : {std::pair{"f16", arithmetic::f16},
                                       {"bf16", arithmetic::bf16},
                                       {"e4m3", arithmetic::e4m3},
                                       {"e5m2", arithmetic::e5m2}})
        if (type == name)
            return arithmetic::encode_float(format, number, arithmetic::Rounding::nearest, false);
    if (type == "f64")
        return arithmetic::to_bits(double{number} / 3); // Doubles are summed in order, so these need not be exact.
    if (type == "f32" || type == "tf32")
        return arithmetic::to_bits(number) | (type == "tf32" ? bits >> 51 : 0);
    return type == "s32" ? INT32_MAX + bits % 40'000 - 20'000 : bits;
}

std::vector<std::uint64_t> pools() {
    Random random(5);
    std::vector<std::uint64_t> words(std::size(elements) * pool_bytes / 8);
    auto* next = reinterpret_cast<std::byte*>(words.data());
    for (const auto& [name, bits] : elements)
        for (unsigned size = std::max(bits / 8, 1U), done = 0; done < pool_bytes; done += size, next += size) {
            const std::uint64_t value = draw(random, name);
            std::memcpy(next, &value, size);
        }
    return words;
}

struct Shape {
    std::string name() const { return text("m{}n{}k{}", m, n, k); }
    unsigned rows(char matrix) const { return matrix == 'b' ? k : m; }
    unsigned columns(char matrix) const { return matrix == 'a' ? k : n; }

    unsigned m, n, k;
};

/// A thread's part of a matrix.
struct Registers {
    Registers(char matrix_name, std::string_view element_type, unsigned how_many)
        : matrix(matrix_name), type(element_type), count(how_many) {}
    Registers(char matrix_name, std::string_view element_type, const Shape& shape, bool is_wmma)
        : Registers(matrix_name, element_type,
                    is_wmma && matrix_name < 'c' && element_type == "f16"
                        ? 8
                        : shape.rows(matrix_name) * shape.columns(matrix_name) *
                              std::min(element(element_type).bits, 32U) / 1024) {}

    unsigned bits() const { return type == "f64" ? 64 : 32; }
    std::string name(unsigned i) const {
        return text("%{}{}{}", matrix, type == "f64" ? "d" : type == "f32" ? "f" : "", i);
    }
    std::string list() const {
        std::string all;
        for (unsigned i = 0; i < count; ++i)
            all += (i == 0 ? "{" : ", ") + name(i);
        return all + '}';
    }
    std::size_t pool() const { return static_cast<std::size_t>(&element(type) - elements) * pool_bytes; }

    /// As `wmma` would, it repeats the first `distinct`.
    std::string load(unsigned distinct = 8) const {
        std::string lines;
        for (unsigned i = 0; i < count; ++i)
            lines += text("ld.global.b{} {}, [%own_in+{}];\n", bits(), name(i),
                          pool() + (matrix - 'a') * 1024U + i % distinct * bits() / 8);
        return lines;
    }
    std::string store() const {
        std::string lines;
        for (unsigned i = 0; i < count; ++i)
            lines += text("st.global.b{} [%own_out+{}], {};\n", bits(), i * bits() / 8, name(i));
        return lines;
    }

    char matrix;
    std::string_view type;
    unsigned count;
};

class Writer {
public:
    void add(const std::string& form, const std::string& operands, const std::string& before,
             const std::string& after) {
        trial_.subjects.push_back({.name = form, .key = form.substr(0, form.find(".sync"))});
        body_ += text("{0}{1} {2};\n{3}add.u64 %own_out, %own_out, {4}; add.u64 %warp_out, %warp_out, {4};\n", before,
                      form, operands, after, threads * bytes_each);
    }

    void product(const std::string& form, const Shape& shape, std::array<std::string_view, 4> types) {
        const bool is_wmma = form[0] == 'w';
        const Registers d('d', types[0], shape, is_wmma), a('a', types[1], shape, is_wmma),
            b('b', types[2], shape, is_wmma), c('c', types[3], shape, is_wmma);
        add(form, text("{}, {}, {}, {}", d.list(), a.list(), b.list(), c.list()),
            a.load(Registers('a', types[1], shape, false).count) +
                b.load(Registers('b', types[2], shape, false).count) + c.load(),
            d.store());
    }

    void mma(const Shape& shape, std::string_view a, std::string_view b, std::string_view sum,
             std::string_view before = "", std::string_view after = "") {
        product(text("mma.sync.aligned.{}.row.col{}.{}.{}.{}.{}{}", shape.name(), before, sum, a, b, sum, after), shape,
                {sum, a, b, sum});
    }

    void wmma_transfer(char matrix, std::string_view type, const Shape& shape, std::string_view layout) {
        const Registers part(matrix, type, shape, true);
        const unsigned line = layout == "row" ? shape.columns(matrix) : shape.rows(matrix);
        const auto form = text(".{}.sync.aligned.{}.{}.global.{}", matrix, layout, shape.name(), type);
        const unsigned stride = line + std::max(128 / element(type).bits, 8U);
        if (matrix == 'd')
            add("wmma.store" + form, text("[%warp_out], {}, {}", part.list(), stride), part.load(), "");
        else
            add("wmma.load" + form,
                text("{}, [%warp_in+{}]{}", part.list(), part.pool(), type == "bf16" ? "" : text(", {}", stride)), "",
                part.store());
    }

    void wmma_transfers(std::string_view matrices, std::string_view type, const Shape& shape) {
        for (const char matrix : matrices)
            for (const char* layout : {"row", "col"})
                wmma_transfer(matrix, type, shape, layout);
    }

    void wmma(const Shape& shape, std::string_view factor, std::string_view sum, std::string_view suffix = "") {
        for (const char* layouts : {"row.col", "col.row"})
            product(text("wmma.mma.sync.aligned.{}.{}.{}.{}.{}.{}{}", layouts, shape.name(), sum, factor, factor, sum,
                         suffix),
                    shape, {sum, factor, factor, sum});
    }

    Trial finish() {
        trial_.ptx = text(R"(.version 8.4
.target sm_90
.address_size 64
.visible .entry trial(.param .u64 input, .param .u64 output) {{
.shared .align 16 .b8 rows[1024];
.reg .b32 %a<8>, %b<8>, %c<8>, %d<8>, %t, %w, %row, %own_row;
.reg .f32 %cf<8>, %df<8>; .reg .f64 %ad<8>, %bd<8>, %cd<8>, %dd<8>;
.reg .b64 %in, %out, %own_in, %own_out, %warp_in, %warp_out;
ld.param.u64 %in, [input]; ld.param.u64 %out, [output]; mov.u32 %t, %tid.x; shr.u32 %w, %t, 5;
mad.wide.u32 %own_in, %t, 64, %in; mad.wide.u32 %own_out, %t, 64, %out;
mad.wide.u32 %warp_in, %w, 2048, %in; mad.wide.u32 %warp_out, %w, 2048, %out;
mov.u32 %row, rows; mad.lo.u32 %own_row, %t, 16, %row; xor.b32 %a0, %t, 13; mad.lo.u32 %row, %a0, 16, %row;
{}}})",
                          body_);
        return trial_;
    }

private:
    Trial trial_{.grid = 1, .block = threads, .input = pools(), .results_each = threads * bytes_each / 8};
    std::string body_;
};

void add_mma(Writer& out) {
    for (const unsigned k : {8, 16}) {
        out.mma({16, 8, k}, "f16", "f16", "f16");
        out.mma({16, 8, k}, "f16", "f16", "f32");
        out.mma({16, 8, k}, "bf16", "bf16", "f32");
        out.mma({16, 8, k / 2}, "tf32", "tf32", "f32");
    }
    for (const Shape shape : {Shape{8, 8, 4}, {16, 8, 4}, {16, 8, 8}, {16, 8, 16}})
        out.mma(shape, "f64", "f64", "f64");
    for (const char* a : {"e4m3", "e5m2"})
        for (const char* b : {"e4m3", "e5m2"})
            out.mma({16, 8, 32}, a, b, "f32");
    for (const auto& [m, n, k] : {Shape{8, 8, 16}, {16, 8, 16}, {16, 8, 32}}) {
        for (const char* saturation : {"", ".satfinite"})
            for (const char a : {'s', 'u'})
                for (const char b : {'s', 'u'}) {
                    out.mma({m, n, k}, text("{}8", a), text("{}8", b), "s32", saturation);
                    out.mma({m, n, 2 * k}, text("{}4", a), text("{}4", b), "s32", saturation);
                }
        for (const char* operation : {".and.popc", ".xor.popc"})
            out.mma({m, n, 8 * k}, "b1", "b1", "s32", "", operation);
    }
}

void add_wmma(Writer& out) {
    for (const Shape shape : {Shape{16, 16, 16}, {32, 8, 16}, {8, 32, 16}}) {
        for (const char* type : {"f16", "bf16", "s8", "u8"})
            out.wmma_transfers("ab", type, shape);
        for (const char* type : {"f16", "f32", "s32"})
            out.wmma_transfers("cd", type, shape);
        for (const char* layouts : {"row.col", "col.row"})
            for (const char* d : {"f16", "f32"})
                for (const char* c : {"f16", "f32"})
                    out.product(text("wmma.mma.sync.aligned.{}.{}.{}.{}", layouts, shape.name(), d, c), shape,
                                {d, "f16", "f16", c});
        out.wmma(shape, "bf16", "f32");
        out.wmma(shape, "u8", "s32");
        out.wmma(shape, "s8", "s32", ".satfinite");
    }
    for (const auto& [shape, factor, sum] : {std::tuple{Shape{16, 16, 8}, "tf32", "f32"}, {{8, 8, 4}, "f64", "f64"}}) {
        out.wmma_transfers("ab", factor, shape);
        out.wmma_transfers("cd", sum, shape);
        out.wmma(shape, factor, sum);
    }
    for (const auto& [shape, factor] : {std::pair{Shape{8, 8, 32}, "s4"}, {{8, 8, 128}, "b1"}}) {
        out.wmma_transfer('a', factor, shape, "row");
        out.wmma_transfer('b', factor, shape, "col");
        out.wmma_transfers("cd", "s32", shape);
    }
    out.product("wmma.mma.sync.aligned.row.col.m8n8k32.s32.s4.s4.s32", {8, 8, 32}, {"s32", "s4", "s4", "s32"});
    out.product("wmma.mma.xor.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", {8, 8, 128},
                {"s32", "b1", "b1", "s32"});
}

void add_moves(Writer& out) {
    const Registers row('a', "u8", 4);
    const std::string fill =
        row.load() + text("bar.sync 0; st.shared.v4.b32 [%own_row], {}; bar.sync 0;\n", row.list());
    const std::string show = text("bar.sync 0; ld.shared.v4.b32 {}, [%own_row];\n", row.list()) + row.store();
    for (const unsigned count : {1, 2, 4})
        for (const char* transposition : {"", ".trans"}) {
            const Registers part('b', "s8", count);
            const auto form = text("matrix.sync.aligned.m8n8.x{}{}.shared.b16", count, transposition);
            out.add("ld" + form, part.list() + ", [%row]", fill, part.store());
            out.add("st" + form, "[%row], " + part.list(), fill + part.load(), show);
        }
    out.add("movmatrix.sync.aligned.m8n8.trans.b16", "%a0, %a1", row.load(), row.store());
}

} // namespace

std::vector<Trial> matrix_trials() {
    Writer out;
    add_mma(out);
    add_wmma(out);
    add_moves(out);
    return {out.finish()};
}

} // namespace differential
