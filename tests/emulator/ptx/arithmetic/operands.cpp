// What the differential test's forms leave out: registers that are shared, dropped or wider than their type.
#include "../device.hpp"

#include <cfenv>

using namespace test;

namespace {

// What the body leaves in %r0.
std::uint32_t result_of(const std::string& body) {
    return Device(kernel(body + " st.global.u32 [%mine], %r0;")).run({1}, {1}).at(0);
}

} // namespace

TEST_CASE("a result may be one of its instruction's sources") {
    CHECK(result_of("mov.b32 %r0, -2; add.cc.u32 %r0, %r0, %r0; addc.u32 %r0, %r0, 0;") == 0xFFFFFFFD);
    CHECK(result_of("mov.b32 %r0, 0x40003C00; fma.rn.f16x2 %r0, %r0, %r0, %r0;") == 0x46004000);
    CHECK(result_of("mov.pred %p0, 1; setp.eq.and.u32 %p0|%p1, 1, 2, %p0; selp.u32 %r0, 5, 6, %p1;") == 5);
    CHECK(result_of("mov.pred %p0, 0; lop3.or.b32 _|%p0, 1, 2, 4, 0xFE, %p0; selp.u32 %r0, 5, 6, %p0;") == 5);
}

TEST_CASE("a conversion fills a wider register as its type says") {
    const std::string upper_word = " mov.b64 {_, %r0}, %d0;";
    CHECK(result_of("cvt.s8.u32 %d0, 0x180;" + upper_word) == 0xFFFFFFFF);
    CHECK(result_of("cvt.u16.s32 %r0, -1;") == 0xFFFF);
    CHECK(result_of("cvt.sat.s16.s64 %d0, -100000;" + upper_word) == 0xFFFFFFFF);
    CHECK(result_of("cvt.u32.s64 %d0, -1;" + upper_word) == 0);
    CHECK(result_of("cvt.rzi.s16.f32 %r0, -2.5;") == 0xFFFFFFFE);
}

TEST_CASE("the caller's rounding mode changes neither a constant nor a result") {
    std::fesetround(FE_DOWNWARD);
    const std::uint32_t constant = result_of("mov.f32 %r0, 0.1;"), third = result_of("div.rn.f32 %r0, 1.0, 3.0;");
    const int after = std::fegetround();
    std::fesetround(FE_TONEAREST);
    CHECK(constant == 0x3DCCCCCD);
    CHECK(third == 0x3EAAAAAB);
    CHECK(after == FE_DOWNWARD);
}

TEST_CASE("forms that a GPU does not run as the manual says are refused") {
    for (const char* body : {"vadd.u32.u32.s32.sat %r0, %r1, %r2;", "vmin.s32.s32.s32.max %r0, %r1, %r2, %r3;",
                             "vadd.u32.u32.u32 %r0.h1, %r1, %r2, %r3;", "vmad.u32.u32.u32.shr7 %r0, %r1, %r2, %r3;",
                             "fma.rz.bf16 %h0, %h1, %h2, %h3;"}) {
        CAPTURE(body);
        CHECK_ERROR("is not implemented", result_of(body));
    }
}

TEST_CASE("a NaN is a GPU's wherever its bits can be seen, however it has come there") {
    const std::string nan = "mov.b32 %f0, 0xFFC00123; mov.b32 %f1, %t; add.f32 %f2, %f0, %f1;";
    CHECK(result_of(nan + "mul.f32 %f3, %f2, %f1; fma.rn.f32 %f4, %f3, %f2, %f1; mov.b32 %r0, %f4;") == 0x7FFFFFFF);
    CHECK(result_of(nan + "mul.f32 %f3, %f2, %f1; mov.b32 %r0, %f3; mov.b32 %r1, %f2; and.b32 %r0, %r0, %r1;") ==
          0x7FFFFFFF);
    CHECK(result_of(nan + "copysign.f32 %f3, %f2, 1.0; mov.b32 %r0, %f3;") == 0x3F800000);
    CHECK(result_of(nan + "min.xorsign.abs.f32 %f3, %f2, 1.0; mov.b32 %r0, %f3;") == 0x3F800000);
}

TEST_CASE("a directed rounding is for its own instruction alone") {
    CHECK(result_of("add.rp.f32 %f0, 1.0, 1e-20; add.f32 %f0, %f0, 1e-20; mov.b32 %r0, %f0;") == 0x3F800001);
}

TEST_CASE("a copy keeps its value when the original changes") {
    CHECK(result_of("ld.global.u32 %r1, [%in]; mov.u32 %r2, %r1; add.u32 %r1, %r1, 5; sub.u32 %r0, %r1, %r2;") == 5);
}
