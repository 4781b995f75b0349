// What the threads of a warp or a block compute together.
#include "frame.hpp"
#include "random.hpp"

#include "support/text.hpp"

namespace differential {
namespace {

using latecu::detail::text;

constexpr std::size_t blocks = 4;

// For each thread a value, the mask of its part of a warp that is split in two, and seeded bits. In some warps and
// blocks all have one value, or all but one do, or their values differ only in the upper half.
std::vector<std::uint64_t> input_for(std::size_t threads) {
    Random random(1);
    std::vector<std::uint64_t> input;
    std::uint64_t common = 0, split = 0;
    for (std::size_t block = 0; block < blocks; ++block)
        for (std::size_t thread = 0; thread < threads; ++thread) {
            const std::size_t lane = thread % 32, kind = block < 2 ? 0 : thread / 32 % 5;
            if (lane == 0) {
                common = block < 2 ? block : random.bits();
                split = random.bits();
            }
            const std::uint64_t bits = random.bits();
            const std::uint64_t values[] = {common, common + (lane == 13), common ^ (bits % 3) << 32, bits % 4 - 2,
                                            bits};
            input.insert(input.end(), {values[kind], split >> lane & 1 ? split : ~split, random.bits(), 0, 0, 0});
        }
    return input;
}

const char* const show_value = "st.global.b32 [out], r8; ";
const char* const show_predicate = "selp.b32 r9, 1, 0, p8; st.global.b32 [out+4], r9; ";

// Tries a form with the whole warp, with both its parts at once, and with the part that takes a branch.
void add_for_members(Frame& frame, const std::string& form, const std::string& operands, const std::string& show) {
    frame.add(form, "", text("{} {}, -1; {}", form, operands, show));
    frame.add(form, "in two parts", text("{} {}, r1; {}", form, operands, show));
    frame.add(form, "in a branch", text("{{ @p1 bra past; {} {}, r1; {}past: }}", form, operands, show));
}

void add_shuffles(Frame& frame) {
    Random random(1);
    const std::string show = std::string(show_value) + show_predicate;
    for (const char* mode : {"up", "down", "bfly", "idx"}) {
        const std::string form = text("shfl.sync.{}.b32", mode);
        const auto add = [&](const std::string& note, const std::string& operands) {
            frame.add(form, note, text("{} r8|p8, r2, {}; {}", form, operands, show));
        };
        add("", "r2, r3, -1");
        for (unsigned width = 1; width <= 32; width *= 2) {
            // As CUDA C++ has it, and then with any clamp and segment mask, and with bits that do not count.
            const unsigned usual = (32 - width) << 8 | (mode[0] == 'u' ? 0 : 31), any = random.below(1 << 16);
            for (const unsigned limits : {usual, any}) {
                const std::string operands =
                    text("{}, {:#x}, -1", random.below(limits == usual ? width + 1 : 64), limits);
                add(operands, operands);
            }
        }
        add("in groups of 8", text("r4, {:#x}, r5", mode[0] == 'u' ? 0x1800 : 0x181F));
    }
}

void add_barriers(Frame& frame) {
    for (const char* opcode : {"bar", "barrier"})
        for (const std::string operation : {"popc.u32", "and.pred", "or.pred"}) {
            const std::string form = text("{}.red.{}", opcode, operation);
            const bool counts = operation == "popc.u32";
            for (const std::string operands : {"0, p0", "15, !p0", "r6, 64, p0"})
                frame.add(
                    form, operands == "0, p0" ? "" : operands,
                    text("{} {}, {}; {}", form, counts ? "r8" : "p8", operands, counts ? show_value : show_predicate));
        }
}

Trial collective_trial(std::size_t threads) {
    Frame frame(blocks, threads, input_for(threads));
    frame.write("ld.global.b64 d0, [in]; cvt.u32.u64 r0, d0; and.b32 r1, r0, 1; setp.ne.u32 p0, r1, 0;\n"
                "ld.global.b32 r1, [in+8]; and.b32 r2, r1, 1; setp.ne.u32 p1, r2, 0;\n"
                "ld.global.v2.b32 {r2, r3}, [in+16]; and.b32 r4, r2, 7;\n"
                "mov.u32 r6, %tid.x; and.b32 r5, r6, 24; shl.b32 r5, 255, r5; shr.u32 r6, r6, 6; add.u32 r6, r6, 1;");
    frame.add("activemask.b32", "", text("activemask.b32 r8; {}", show_value));
    frame.add("activemask.b32", "guarded", text("mov.b32 r8, 0; @p1 activemask.b32 r8; {}", show_value));
    for (const char* mode : {"all", "any", "uni"})
        add_for_members(frame, text("vote.sync.{}.pred", mode), "p8, p0", show_predicate);
    add_for_members(frame, "vote.sync.ballot.b32", "r8, !p0", show_value);
    for (const unsigned bits : {32U, 64U}) {
        add_for_members(frame, text("match.any.sync.b{}", bits), "r8, " + register_of(bits, 0), show_value);
        add_for_members(frame, text("match.all.sync.b{}", bits), "r8|p8, " + register_of(bits, 0),
                        std::string(show_value) + show_predicate);
    }
    for (const char* operation :
         {"add.u32", "add.s32", "min.u32", "min.s32", "max.u32", "max.s32", "and.b32", "or.b32", "xor.b32"})
        add_for_members(frame, text("redux.sync.{}", operation), "r8, r0", show_value);
    add_for_members(frame, "elect.sync", "r8|p8", std::string(show_value) + show_predicate);
    add_barriers(frame);
    // What a shuffle gets from a lane that is missing is undefined.
    if (threads % 32 == 0)
        add_shuffles(frame);
    return frame.finish();
}

} // namespace

std::vector<Trial> collective_trials() {
    Trial ragged = collective_trial(180);
    for (Subject& subject : ragged.subjects) {
        subject.name += ", where the last warp is not whole";
        subject.is_variant = true;
    }
    return {collective_trial(192), ragged};
}

} // namespace differential
