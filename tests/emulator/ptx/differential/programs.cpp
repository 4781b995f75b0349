// Writes random kernels. Their results depend on no order of threads, so any correct machine gives the same.
#include "random.hpp"
#include "trial.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace differential {
namespace {

using latecu::detail::text;

constexpr unsigned program_count = 200, function_count = 3, value_count = 8, blocks = 3, deepest = 4;

// Every function has these. x0 to x7 hold the values; `mask` has the lanes of the warp that are on the present path.
constexpr const char* declarations = R"(
.reg .b32 x<8>, t<3>, mask, thread, block, lane, same, n<1000>, m<1000>; .reg .b64 d<2>, in, out;
.reg .pred q, p<1000>; .local .align 4 .b32 own[8];
mov.u32 t0, %tid.y; mov.u32 t1, %ntid.x; mov.u32 t2, %tid.x; mad.lo.u32 thread, t0, t1, t2;
mov.u32 block, %ctaid.x; mov.u32 lane, %laneid;
)";

class ProgramWriter {
public:
    explicit ProgramWriter(unsigned seed) : random_(seed), seed_(seed) {}

    Trial write() {
        const auto shape = random_.pick({latecu::Dim3(32), latecu::Dim3(64), latecu::Dim3(80), latecu::Dim3(256),
                                         latecu::Dim3(16, 6), latecu::Dim3(7, 9), latecu::Dim3(40, 4)});
        threads_ = shape.x * shape.y;
        code_ = ptx_header;
        line(".shared .align 4 .b32 cells[256], sums[256];");
        for (callable_ = 0; callable_ < function_count; ++callable_)
            write_function();
        line(".global .u64 functions[3] = {{f0, f1, f2}};");
        write_kernel();

        Trial trial{code_,
                    blocks,
                    shape,
                    std::vector<std::uint64_t>(1024),
                    {{text("program {}", seed_), "programs"}},
                    blocks * threads_ * value_count / 2 + shared_results};
        // Optimised by the driver of CUDA 13.0, two of them give results that their PTX does not.
        trial.optimization_level = 0;
        std::ranges::generate(trial.input, [&] { return random_.bits(); });
        return trial;
    }

private:
    static constexpr std::size_t shared_results = 8; // Totals, after the threads' own results.

    // What is known of the threads that reach a statement.
    struct Place {
        unsigned depth = 0;
        bool is_whole_block = false; // All reach it, so it may be a barrier.
        bool knows_mask = false;     // Those in `mask` do, so it may be a warp collective.
        std::string way_out;         // A label that they may jump to, if any.
    };

    template <class... Arguments>
    void line(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
        code_ += text(pattern, std::forward<Arguments>(arguments)...) + '\n';
    }

    std::string value() { return text("x{}", random_.below(value_count)); }

    // Values that are the same across a warp, or rise along it, take paths of their own in the executor.
    std::string source() {
        if (random_.one_in(4))
            return random_.pick({"thread", "block", "lane", "same"});
        return random_.one_in(5) ? std::to_string(random_.pick({0, 1, 2, 3, 5, 31, -1, -7, 0x7FFFFFF0})) : value();
    }

    void write_function() {
        line(".func (.param .b32 result) f{}(.param .b32 first, .param .b32 second) {{{}", callable_, declarations);
        line("ld.param.b32 x0, [first]; ld.param.b32 x1, [second]; mov.b32 same, 9;");
        for (unsigned i = 2; i < value_count; ++i)
            line("mad.lo.u32 x{}, x{}, {}, x0;", i, i - 1, i);
        fill_local_memory();
        write_statements({.depth = 2, .way_out = "end"});
        // It recurses on the two low bits of its second argument.
        line("ld.param.b32 t0, [second]; and.b32 t0, t0, 3; setp.eq.u32 q, t0, 0; @q bra end; sub.u32 t0, t0, 1;");
        if (callable_ == 0)
            write_call("x0", "f0", "x2", "t0");
        line("end: xor.b32 t0, x0, x3; mad.lo.u32 t0, t0, 3, x5; st.param.b32 [result], t0; ret; }}");
    }

    void write_kernel() {
        in_kernel_ = true;
        line(".visible .entry trial(.param .u64 input, .param .u64 output) {{{}", declarations);
        line("ld.param.u64 in, [input]; ld.param.u64 out, [output]; ld.u32 same, [in];");
        line("mad.lo.u32 t0, block, {}, thread; mad.wide.u32 d0, t0, 4, in;", threads_);
        line("ld.u32 x0, [d0]; ld.u32 x1, [d0+4096]; and.b32 x2, x0, 7; mov.b32 x3, t0; mov.b32 x4, same;");
        line("mul.lo.u32 x5, thread, 12; mov.b32 x6, block; shr.u32 x7, thread, 5;");
        line("setp.lt.u32 q, thread, {}; selp.b32 mask, -1, {}, q;", threads_ / 32 * 32, (1U << threads_ % 32) - 1);
        line("mov.u32 t0, sums; mad.lo.u32 t0, thread, 4, t0; st.shared.u32 [t0], 0; bar.sync 0;");
        fill_local_memory();
        for (int part = 0; part < 3; ++part)
            write_statements({.is_whole_block = true, .knows_mask = true});
        line("bar.sync 0; mov.u32 t0, sums; mad.lo.u32 t0, thread, 4, t0; ld.shared.u32 t0, [t0]; add.u32 x7, x7, t0;");
        line("bar.sync 0;");
        write_statements({.way_out = "end"});
        line("end: mad.lo.u32 t0, block, {}, thread; mad.wide.u32 d0, t0, 32, out;", threads_);
        line("st.v4.b32 [d0], {{x0, x1, x2, x3}}; setp.eq.u32 q, x2, 5; @q exit; st.v4.b32 [d0+16], {{x4, x5, x6, "
             "x7}}; }}");
    }

    void fill_local_memory() {
        for (unsigned i = 0; i < value_count; ++i)
            line("st.local.b32 [own+{}], x{};", 4 * i, i);
    }

    void write_statements(const Place& place) {
        for (unsigned count = 2 + random_.below(place.depth == 0 ? 8 : 4); count > 0; --count) {
            const unsigned kind = random_.below(20);
            if (kind < 6 && place.depth + random_.below(deepest) < deepest)
                kind < 3 ? write_branch(place) : kind < 5 ? write_loop(place) : write_switch(place);
            else if (kind == 6 && !place.way_out.empty())
                line("@{} bra {};", write_condition(false), place.way_out);
            else if (kind == 7 && callable_ > 0)
                write_call();
            else if (kind == 8 || kind == 9)
                write_access();
            else if (kind == 10 && place.is_whole_block)
                write_exchange();
            else if (kind >= 11 && kind <= 13 && place.knows_mask)
                write_collective();
            else
                write_arithmetic();
        }
    }

    // Returns the predicate that it sets.
    std::string write_condition(bool is_uniform) {
        std::string predicate = text("p{}", labels_++);
        const std::string tested = is_uniform ? random_.pick({"block", "same"}) : source();
        if (random_.one_in(2)) {
            line("and.b32 t0, {}, {}; setp.ne.u32 {}, t0, 0;", tested, random_.pick({1, 2, 3, 16, 32, 7}), predicate);
        } else {
            const char* comparison = random_.pick({"lt.s32", "ge.u32", "gt.s32", "ne.u32"});
            line("setp.{} {}, {}, {};", comparison, predicate, tested, is_uniform ? "1" : source());
        }
        return predicate;
    }

    void write_arithmetic() {
        const std::string guard = random_.one_in(4) ? "@" + write_condition(false) + " " : "";
        const std::string result = value(), a = source(), b = source(), c = value();
        switch (random_.below(10)) {
        case 0:
            return line("{}mad.lo.s32 {}, {}, {}, {};", guard, result, a, b, c);
        case 1:
            return line("{}mov.b32 {}, {};", guard, result, a);
        case 2:
            return line("mul.wide.{}32 d0, {}, {}; cvt.s64.s32 d1, {}; add.s64 d0, d0, d1; mov.b64 {{t0, t1}}, d0; "
                        "{}xor.b32 {}, t0, t1;",
                        random_.pick({'s', 'u'}), a, b, c, guard, result);
        case 3:
            return line("cvt.rn.f32.s32 t0, {}; cvt.rz.f32.u32 t1, {}; {}fma.rn.f32 {}, t0, t1, t0;", a, c, guard,
                        result);
        case 4:
            return line("add.cc.u32 t0, {}, {}; {}addc.u32 {}, t0, {};", a, c, guard, result, b);
        case 5:
            return line("and.b32 t0, {}, 31; {}{} {}, {}, t0;", b, guard,
                        random_.pick({"shl.b32", "shr.u32", "shr.s32"}), result, a);
        default:
            line("{}{} {}, {}, {};", guard,
                 random_.pick({"add.s32", "add.s32", "sub.s32", "xor.b32", "mul.lo.s32", "max.s32", "mul.hi.u32"}),
                 result, c, a);
        }
    }

    void write_branch(const Place& place) {
        const bool is_uniform = random_.one_in(4);
        const unsigned id = labels_++;
        const std::string condition = write_condition(is_uniform);
        const Place inner{place.depth + 1, place.is_whole_block && is_uniform, place.knows_mask, place.way_out};
        if (place.knows_mask)
            line("mov.b32 m{}, mask; vote.sync.ballot.b32 mask, {}, mask;", id, condition);
        line("@!{} bra else{};", condition, id);
        write_statements(inner);
        line("bra join{0}; else{0}:", id);
        if (place.knows_mask)
            line("xor.b32 mask, mask, m{};", id);
        if (random_.one_in(2))
            write_statements(inner);
        line("join{}:", id);
        if (place.knows_mask)
            line("mov.b32 mask, m{};", id);
    }

    // A loop either keeps count of its lanes, or has ways out.
    void write_loop(const Place& place) {
        const bool is_uniform = random_.one_in(3), knows_mask = place.knows_mask && random_.one_in(2);
        const unsigned id = labels_++;
        line("and.b32 n{}, {}, 3;", id, is_uniform ? "same" : source());
        if (knows_mask)
            line("mov.b32 m{}, mask;", id);
        line("top{}:", id);
        const std::string way_out = knows_mask ? "" : text("{}{}", random_.pick({"next", "done"}), id);
        write_statements({place.depth + 1, place.is_whole_block && is_uniform && knows_mask, knows_mask, way_out});
        line("next{0}: sub.s32 n{0}, n{0}, 1; setp.ge.s32 p{0}, n{0}, 0;", id);
        if (knows_mask)
            line("vote.sync.ballot.b32 mask, p{}, mask;", id);
        line("@p{0} bra top{0}; done{0}:", id);
        if (knows_mask)
            line("mov.b32 mask, m{};", id);
    }

    void write_switch(const Place& place) {
        const unsigned id = labels_++;
        line("and.b32 t0, {}, 3;", source());
        line("cases{0}: .branchtargets case{0}_0, case{0}_1, join{0}, case{0}_2; brx.idx t0, cases{0};", id);
        for (int i = 0; i < 3; ++i) {
            line("case{}_{}:", id, i);
            write_statements({.depth = place.depth + 2, .way_out = place.way_out});
            if (!random_.one_in(3)) // Otherwise it falls through.
                line("bra join{};", id);
        }
        line("join{}:", id);
    }

    void write_call() {
        const std::string result = value(), first = source(), second = source();
        if (!in_kernel_ || random_.one_in(2))
            return write_call(result, text("f{}", random_.below(callable_)), first, second);
        line("rem.u32 t0, {}, 3; mov.u64 d0, functions; mad.wide.u32 d0, t0, 8, d0; ld.global.u64 d0, [d0];", source());
        write_call(result, "d0", first, second);
    }

    void write_call(std::string_view result, std::string_view callee, std::string_view first, std::string_view second) {
        line("{{ .param .b32 a, b, c; st.param.b32 [a], {}; st.param.b32 [b], {};", first, second);
        if (callee == "d0")
            line("type{0}: .callprototype (.param .b32 _) _ (.param .b32 _, .param .b32 _); call (c), d0, (a, b), "
                 "type{0};",
                 labels_++);
        else
            line("call (c), {}, (a, b);", callee);
        line("ld.param.b32 {}, [c]; }}", result);
    }

    void write_access() {
        line("and.b32 t0, {}, 7;", source());
        switch (random_.below(in_kernel_ ? 5 : 2)) {
        case 0:
            return line("mov.u64 d0, own; mad.wide.u32 d0, t0, 4, d0; ld.local.b32 {}, [d0];", value());
        case 1:
            return line("cvta.local.u64 d0, own; mad.wide.u32 d0, t0, 4, d0; st.b32 [d0], {};", value());
        case 2:
            return line("add.u32 t0, t0, thread; mad.wide.u32 d0, t0, 2, in; ld.s16 {}, [d0];", value());
        case 3:
            return line("mov.u32 t1, sums; mad.lo.u32 t0, t0, 4, t1; red.shared.add.u32 [t0], {};", value());
        default:
            line("mad.wide.u32 d0, t0, 8, out; red.add.u32 [d0+{}], {};", blocks * threads_ * value_count * 4, value());
        }
    }

    // Each thread reads what another has written.
    void write_exchange() {
        line("mov.u32 t1, cells; mad.lo.u32 t0, thread, 4, t1; st.shared.b32 [t0], {}; barrier.sync 0;", value());
        line("rem.u32 t0, {}, {}; mad.lo.u32 t0, t0, 4, t1;", source(), threads_);
        line("ld.shared.b32 {}, [t0];", value());
        const std::string condition = write_condition(false);
        line("barrier.red.popc.u32 {}, 0, {};", value(), condition);
    }

    void write_collective() {
        const std::string result = value(), a = value();
        switch (random_.below(5)) {
        case 0:
            return line("vote.sync.ballot.b32 {}, {}, mask;", result, write_condition(false));
        case 1:
            return line("and.b32 t0, {}, 3; match.any.sync.b32 {}, t0, mask;", a, result);
        case 2:
            return line("redux.sync.{} {}, {}, mask;", random_.pick({"add.s32", "min.u32", "max.s32", "xor.b32"}),
                        result, a);
        case 3:
            return line("bfind.u32 t0, mask; shfl.sync.idx.b32 {}, {}, t0, 31, mask;", result, a);
        default: // What comes from a lane outside the mask is undefined, and is dropped.
            line("shfl.sync.bfly.b32 t1, {0}, {1}, 31, mask; xor.b32 t0, lane, {1}; bfe.u32 t0, mask, t0, 1; "
                 "mad.lo.u32 {2}, t0, t1, {2};",
                 a, 1 + random_.below(31), result);
        }
    }

    Random random_;
    unsigned seed_, labels_ = 0, callable_ = 0;
    bool in_kernel_ = false;
    std::size_t threads_ = 0;
    std::string code_;
};

} // namespace

std::vector<Trial> program_trials() {
    std::vector<Trial> trials;
    for (unsigned seed = 0; seed < program_count; ++seed)
        trials.push_back(ProgramWriter(seed).write());
    return trials;
}

} // namespace differential
