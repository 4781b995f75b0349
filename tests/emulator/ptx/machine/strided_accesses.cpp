// Loads and stores whose addresses rise evenly, for every pattern of active lanes that is moved in a way of its own.
#include "../device.hpp"

using namespace test;

namespace {

using u32 = std::uint32_t;

struct Choice {
    const char* text; ///< Sets %p0 from %r0 and %r1, which are x and y, and from %t.
    bool (*holds)(u32 x, u32 y, u32 thread);
};

constexpr Choice choices[] = {
    {"setp.eq.u32 %p0, 0, 0;", [](u32, u32, u32) { return true; }},
    {"setp.lt.u32 %p0, %t, 9;", [](u32, u32, u32 t) { return t < 9; }},
    {"setp.ge.u32 %p0, %t, 3;", [](u32, u32, u32 t) { return t >= 3; }},
    {"setp.eq.u32 %p0, %r0, 2;", [](u32 x, u32, u32) { return x == 2; }},
    {"setp.ne.u32 %p0, %r0, 2;", [](u32 x, u32, u32) { return x != 2; }},
    {"setp.gt.u32 %p0, %r0, 0; setp.ne.and.u32 %p0, %r1, 0, %p0;", [](u32 x, u32 y, u32) { return x > 0 && y != 0; }},
    {"setp.le.u32 %p0, %r0, %r1;", [](u32 x, u32 y, u32) { return x <= y; }},
    {"mad.lo.s32 %r2, %t, -3, 100; setp.gt.s32 %p0, %r2, 0;", [](u32, u32, u32 t) { return 3 * t < 100; }},
    {"rem.u32 %r2, %t, 7; setp.eq.u32 %p0, %r2, 1;", [](u32, u32, u32 t) { return t % 7 == 1; }},
};

constexpr ptx::Dimensions blocks[] = {{256}, {16, 16}, {8, 8}, {24, 4}, {5, 3}, {128, 2}};

/// Where a thread's element is: `start + x * across + y * down`.
struct Pattern {
    int start, across, down;
};

// Each chosen thread copies its element from `in` to `out`. Both end with the last element that any of them reaches.
void check_copy(const std::string& type, u32 size, const Choice& choice, ptx::Dimensions block, Pattern pattern) {
    std::vector<u32> places;
    for (u32 thread = 0; thread < block.count(); ++thread)
        if (const u32 x = thread % block.x, y = thread / block.x; choice.holds(x, y, thread))
            places.push_back(size * (pattern.start + x * pattern.across + y * pattern.down));
    std::vector<std::uint8_t> in(size + (places.empty() ? 0 : std::ranges::max(places))), expected(in.size());
    for (std::size_t i = 0; i < in.size(); ++i)
        in[i] = static_cast<std::uint8_t>(1 + i % 251);
    for (const u32 place : places)
        std::copy_n(&in[place], size, &expected[place]);

    const std::string value = size == 16 ? "{%r4, %r5, %r6, %r7}" : "%d4";
    Device device(kernel("mov.u32 %r0, %tid.x; mov.u32 %r1, %tid.y;" + std::string(choice.text) +
                         "@!%p0 bra done; mad.lo.s32 %r3, %r0, " + std::to_string(pattern.across) +
                         ", %n; mad.lo.s32 %r3, %r1, " + std::to_string(pattern.down) +
                         ", %r3; mul.wide.s32 %d0, %r3, " + std::to_string(size) +
                         "; add.s64 %d1, %in, %d0; add.s64 %d2, %out, %d0; ld.global" + type + ' ' + value +
                         ", [%d1]; st.global" + type + " [%d2], " + value + "; done:"));
    device.launch.block = block;
    for (const ptx::Vectors vectors : {ptx::Vectors::baseline, ptx::Vectors::avx2, ptx::Vectors::avx512}) {
        device.launch.vectors = vectors;
        const std::uint64_t out = device.make(in.size());
        device.run("k", {out, device.make(in), static_cast<std::uint64_t>(pattern.start)});
        INFO(type, " in ", block.text(), " by ", pattern.across, " and ", pattern.down, " after ", choice.text);
        CHECK((device.read<std::uint8_t>(out) == expected));
    }
}

} // namespace

TEST_CASE("a strided access moves the bytes of its active lanes, and no others") {
    for (const Choice& choice : choices)
        for (const ptx::Dimensions block : blocks) {
            const auto width = static_cast<int>(block.x);
            for (const Pattern pattern : {Pattern{0, 1, width}, Pattern{1, 1, 300}, Pattern{2, 3, 3 * width},
                                          Pattern{0, 4, 1100}, Pattern{0, 0, 1}, Pattern{255, -1, 256}}) {
                check_copy(".u8", 1, choice, block, pattern);
                check_copy(".u32", 4, choice, block, pattern);
                check_copy(".v4.u32", 16, choice, block, pattern);
            }
        }
}

TEST_CASE("a rectangle of lanes whose last corner is out of bounds is a fault of that thread") {
    Device device(kernel(R"(
        mov.u32 %r0, %tid.x; setp.gt.u32 %p0, %r0, 9; @%p0 bra done;
        mad.wide.u32 %d0, %t, 4, %in; st.global.u32 [%d0], 1;
    done:)"));
    device.run({1}, {16, 16}, Words(15 * 16 + 10));
    CHECK(device.fail({1}, {16, 16}, Words(15 * 16 + 9)).thread.value_or(ptx::Dimensions{}).text() == "(9, 15, 0)");
}
