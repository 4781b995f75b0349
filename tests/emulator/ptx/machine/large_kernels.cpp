// Kernels so large that a decoder which is quadratic in them would take minutes and gigabytes.
#include "../device.hpp"

#include "emulator/ptx/code/decoded_kernel.hpp"

using namespace test;

namespace {

/// `text` once for each number below `count`, with that number in place of each '#'.
std::string repeated(std::uint32_t count, std::string_view text) {
    std::string all;
    for (std::uint32_t i = 0; i < count; ++i)
        for (const char letter : text)
            all += letter == '#' ? std::to_string(i) : std::string(1, letter);
    return all;
}

} // namespace

// There are too many for their lifetimes to be found exactly. Each is carried round a loop, at whose end other values
// would take its slot if its lifetime were too short.
TEST_CASE("thousands of values that are live across thousands of branches") {
    constexpr std::uint32_t count = 1500;
    Device device(kernel(".reg .b32 %v<1500>, %w<1500>; mov.u32 %r0, 0; mov.u32 %r1, 0; and.b32 %r2, %t, 1; "
                         "setp.eq.u32 %p0, %r2, 0; again:"
                         "setp.ne.u32 %p1, %r1, 0;" +
                         repeated(count, "@%p1 add.u32 %r0, %r0, %v#; add.u32 %v#, %r1, #;") +
                         repeated(count, "add.u32 %w#, %r1, 7; @%p0 add.u32 %r0, %r0, %w#;") +
                         "add.u32 %r1, %r1, 1; setp.lt.u32 %p2, %r1, 2; @%p2 bra again; st.global.u32 [%mine], %r0;"));
    CHECK_WORDS(device.run({1}, {4}),
                words(4, [](auto i) { return count * (count - 1) / 2 + (i % 2 == 0 ? 15 * count : 0); }));
}

TEST_CASE("thousands of functions that call one another through pointers") {
    constexpr std::uint32_t count = 2000;
    // Each adds its own number to the result of the function that `table` has at half of that number.
    const std::string functions = repeated(count, ".func (.reg .u32 %y) f#();") + ".global .u64 table[] = {" +
                                  repeated(count, "f#,") + "f0};" + repeated(count, R"(
        .func (.reg .u32 %y) f#() {
            .reg .pred %p; .reg .b64 %f; sig: .callprototype (.reg .u32 _) _ ();
            mov.u32 %y, #; setp.eq.u32 %p, %y, 0; @%p ret;
            ld.global.u64 %f, [table + # / 2 * 8]; call (%y), %f, (), sig; add.u32 %y, %y, #; ret; })");
    Device device(kernel(R"(
        sig: .callprototype (.reg .u32 _) _ ();
        mov.u64 %d0, table; mad.wide.u32 %d0, %t, 8 * 61, %d0; ld.global.u64 %d0, [%d0];
        call (%r0), %d0, (), sig; st.global.u32 [%mine], %r0;)",
                         functions));
    CHECK_WORDS(device.run({1}, {32}), words(32, [](auto i) { return 2 * 61 * i - std::popcount(61 * i); }));
    const auto& targets = device.program.kernel(count).pointer_targets;
    REQUIRE(targets.size() == 1);
    CHECK(targets[0].size() == count);
}
