// Random programs of integer arithmetic, branches and loops, against the same done a thread at a time. Their values
// are uniform, linear, about to wrap round or none of these, and share slots with those of lanes that are elsewhere.
#include "../device.hpp"

#include <array>
#include <functional>
#include <random>

using namespace test;

namespace {

using u32 = std::uint32_t;
using s32 = std::int32_t;
using Registers = std::array<u32, 16>;

struct Piece {
    std::string text;
    std::function<void(Registers&)> run;
};

struct Operation {
    const char* text; ///< Sets D from A and B.
    u32 (*apply)(u32, u32);
};

constexpr s32 with_sign(u32 value) {
    return static_cast<s32>(value);
}

constexpr Operation operations[] = {
    {"add.u32 D, A, B;", [](u32 a, u32 b) { return a + b; }},
    {"sub.u32 D, A, B;", [](u32 a, u32 b) { return a - b; }},
    {"mov.u32 D, A;", [](u32 a, u32) { return a; }},
    {"mad.lo.u32 D, A, B, A;", [](u32 a, u32 b) { return a * b + a; }},
    {"and.b32 D, A, B;", [](u32 a, u32 b) { return a & b; }},
    {"or.b32 D, A, B;", [](u32 a, u32 b) { return a | b; }},
    {"shl.b32 D, A, B;", [](u32 a, u32 b) { return b < 32 ? a << b : 0; }},
    {"shr.u32 D, A, B;", [](u32 a, u32 b) { return b < 32 ? a >> b : 0; }},
    {"div.u32 D, A, B;", [](u32 a, u32 b) { return b != 0 ? a / b : ~0U; }},
    {"rem.s32 D, A, B;",
     [](u32 a, u32 b) { return b != 0 ? static_cast<u32>(std::int64_t{with_sign(a)} % with_sign(b)) : ~0U; }},
    {"cvt.s64.s32 %d0, A; cvt.u64.u32 %d1, B; rem.u64 %d0, %d0, %d1; cvt.u32.u64 D, %d0;",
     [](u32 a, u32 b) { return b != 0 ? static_cast<u32>(static_cast<std::uint64_t>(with_sign(a)) % b) : ~0U; }},
    {"min.u32 D, A, B;", [](u32 a, u32 b) { return std::min(a, b); }},
    {"max.s32 D, A, B;", [](u32 a, u32 b) { return with_sign(a) < with_sign(b) ? b : a; }},
    {"setp.le.s32 %p0, A, B; selp.u32 D, A, 7, %p0;",
     [](u32 a, u32 b) { return with_sign(a) <= with_sign(b) ? a : 7; }},
    {"setp.ne.u32 %p0, A, B; selp.u32 D, B, 9, %p0;", [](u32 a, u32 b) { return a != b ? b : 9; }},
    {"setp.lt.s32 %p0, A, B; setp.eq.u32 %p1, A, 5; not.pred %p1, %p1; and.pred %p0, %p0, %p1; selp.u32 D, 1, 2, %p0;",
     [](u32 a, u32 b) { return with_sign(a) < with_sign(b) && a != 5 ? 1U : 2U; }},
    {"cvt.u64.u32 %d0, A; cvt.s64.s32 %d1, B; setp.ge.u64 %p0, %d0, %d1; selp.u32 D, A, 3, %p0;",
     [](u32 a, u32 b) { return with_sign(b) >= 0 && a >= b ? a : 3; }},
    {"shr.s32 %r15, A, 2; shl.b32 D, %r15, 3;", [](u32 a, u32) { return static_cast<u32>(with_sign(a) >> 2) << 3; }},
    {"mul.wide.s32 %d0, A, B; shr.u64 %d0, %d0, 20; cvt.u32.u64 D, %d0;",
     [](u32 a, u32 b) { return static_cast<u32>(std::int64_t{with_sign(a)} * with_sign(b) >> 20); }},
    {"cvt.u64.u32 %d0, A; cvt.s64.s32 %d1, B; add.u64 %d0, %d0, %d1; mov.b64 {_, D}, %d0;",
     [](u32 a, u32 b) { return static_cast<u32>((std::int64_t{a} + with_sign(b)) >> 32); }},
    {"mov.b32 {%h0, _}, A; mov.b32 {_, %h1}, B; add.u16 %h0, %h0, %h1; mul.wide.s16 D, %h0, 3;",
     [](u32 a, u32 b) { return static_cast<u32>(static_cast<std::int16_t>(a + (b >> 16)) * 3); }},
};

class Writer {
public:
    explicit Writer(unsigned seed) : random_(seed) {}

    Piece sequence(unsigned depth) {
        std::vector<Piece> pieces(2 + below(4));
        std::string text;
        for (Piece& piece : pieces) {
            const u32 choice = depth == 0 ? 0 : below(5);
            piece = choice < 3 ? operation() : choice == 3 ? branch(depth - 1) : loop(depth - 1);
            text += piece.text + '\n';
        }
        return {text, [pieces](Registers& registers) {
                    for (const Piece& piece : pieces)
                        piece.run(registers);
                }};
    }

    /// The first eight are read and written, the next four hold what a thread starts with, and the rest count loops.
    static std::string name(u32 reg) { return "%r" + std::to_string(reg); }
    u32 below(u32 bound) { return static_cast<u32>(random_() % bound); }
    u32 edge() {
        constexpr u32 edges[] = {0, 1, 2, 5, 31, 32, 100, 255, 0x7FFFFFF0, 0x80000000, 0xFFFFFFF0, 0xFFFFFFFF, 1 << 24};
        return edges[below(std::size(edges))];
    }

private:
    Piece operation() {
        const Operation& chosen = operations[below(std::size(operations))];
        const u32 to = below(8), a = below(12), b = below(12), constant = edge();
        const bool has_constant = below(2) == 0;
        std::string text;
        for (const char* letter = chosen.text; *letter != '\0'; ++letter)
            text += *letter == 'D'   ? name(to)
                    : *letter == 'A' ? name(a)
                    : *letter != 'B' ? std::string(1, *letter)
                                     : name(has_constant ? 15 : b);
        return {"mov.u32 %r15, " + std::to_string(constant) + ';' + text,
                [=](Registers& r) { r[to] = chosen.apply(r[a], has_constant ? constant : r[b]); }};
    }

    Piece branch(unsigned depth) {
        const u32 a = below(12), b = below(12);
        const Piece yes = sequence(depth), no = sequence(depth);
        const std::string label = 'L' + std::to_string(labels_++);
        return {"setp.gt.u32 %p0, " + name(a) + ", " + name(b) + "; @%p0 bra " + label + ";\n" + no.text + "bra " +
                    label + "_end;\n" + label + ":\n" + yes.text + label + "_end:",
                [=](Registers& r) { (r[a] > r[b] ? yes : no).run(r); }};
    }

    Piece loop(unsigned depth) {
        const u32 counter = 12 + depth, from = below(12);
        const Piece body = sequence(depth);
        const std::string label = 'L' + std::to_string(labels_++), count = name(counter);
        return {"and.b32 " + count + ", " + name(from) + ", 3;\n" + label + ":\n" + body.text + "sub.s32 " + count +
                    ", " + count + ", 2; setp.ge.s32 %p0, " + count + ", 0; @%p0 bra " + label + ';',
                [=](Registers& r) {
                    for (s32 left = with_sign(r[from] & 3); left >= 0; left -= 2)
                        body.run(r);
                }};
    }

    std::mt19937 random_;
    unsigned labels_ = 0;
};

} // namespace

TEST_CASE("random programs give what each thread would by itself, with every width of vector") {
    constexpr ptx::Dimensions blocks[] = {{64}, {16, 4}, {45}, {6, 7}, {288}, {3, 4, 5}, {8, 8, 2}, {40, 4}};
    for (unsigned seed = 0; seed < 200; ++seed) {
        Writer writer(seed);
        const Piece program = writer.sequence(3);
        const u32 n = writer.edge(), kept = 1 + writer.below(8);
        std::string text = "mov.u32 %r8, %tid.x; mov.u32 %r9, %tid.y; add.u32 %r10, %i, %n; mov.u32 %r11, %n;\n";
        for (u32 reg = 0; reg < 8; ++reg)
            text += "mov.u32 " + Writer::name(reg) + ", " + Writer::name(8 + reg % 4) + ';';
        text += program.text;
        for (u32 reg = 1; reg < kept; ++reg)
            text += "mad.lo.u32 %r0, %r0, 31, " + Writer::name(reg) + ';';

        const ptx::Dimensions block = blocks[seed % std::size(blocks)];
        const u32 grid = 1 + writer.below(5);
        const Words expected = words(grid * static_cast<u32>(block.count()), [&](u32 thread) {
            Registers r{};
            for (u32 reg = 0; reg < 12; ++reg)
                r[reg] = std::array{thread % block.x, thread / block.x % block.y, thread + n, n}[reg % 4];
            program.run(r);
            for (u32 reg = 1; reg < kept; ++reg)
                r[0] = r[0] * 31 + r[reg];
            return r[0];
        });
        Device device(kernel(text + "st.global.u32 [%mine], %r0;"));
        for (const ptx::Vectors vectors : {ptx::Vectors::baseline, ptx::Vectors::avx2, ptx::Vectors::avx512}) {
            device.launch.vectors = vectors;
            INFO("seed ", seed);
            CHECK_WORDS(device.run({grid}, block, {0}, n), expected);
        }
    }
}

TEST_CASE("a thread's row and column compare rightly with each number, in blocks of any shape") {
    Device device(kernel(R"(mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y; mov.u32 %r2, 0;
        setp.eq.u32 %p0, %r0, %n; @%p0 add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r0, %n; @%p1 add.u32 %r2, %r2, 2;
        setp.ne.u32 %p2, %n, %r1; @%p2 add.u32 %r2, %r2, 4; setp.lt.u32 %p3, %n, %r1; @%p3 add.u32 %r2, %r2, 8;
        setp.ne.u32 %p4, %n, %r0; @%p4 add.u32 %r2, %r2, 16; st.global.u32 [%mine], %r2;)"));
    for (const u32 width : {1, 2, 3, 7, 10, 16, 24, 33})
        for (const u32 height : {1, 2, 8, 9, 30})
            for (const u32 n : {0U, 1U, width - 1, height - 1, width}) {
                INFO(width, " by ", height, " against ", n);
                const Words expected = words(width * height, [&](u32 thread) {
                    const u32 x = thread % width, y = thread / width;
                    return u32{x == n} + 2 * u32{x < n} + 4 * u32{n != y} + 8 * u32{n < y} + 16 * u32{n != x};
                });
                CHECK_WORDS(device.run({1}, {width, height}, {0}, n), expected);
            }
}
