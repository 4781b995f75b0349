// The accuracy of the `.approx` instructions, against the error bounds that PTX states. The differential test compares
// them with a GPU's answers.
#include "../device.hpp"

#include <bit>
#include <cmath>

using namespace test;

namespace {

// The greatest error over evenly spaced floats from `first` to `last`, in units of `unit(true value)`.
template <class Truth, class Unit>
double worst_error(const std::string& instruction, float first, float last, Truth truth, Unit unit) {
    constexpr std::uint32_t count = 8192;
    const auto start = std::bit_cast<std::uint32_t>(first), step = (std::bit_cast<std::uint32_t>(last) - start) / count;
    const Words inputs = words(count, [&](std::uint32_t i) { return start + i * step; });
    const Words results = Device(kernel("mad.wide.u32 %d0, %i, 4, %in; ld.global.f32 %f0, [%d0]; " + instruction +
                                        ".approx.f32 %f1, %f0; st.global.f32 [%mine], %f1;"))
                              .run({count / 256}, {256}, inputs);
    double worst = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
        const double exact = truth(double{std::bit_cast<float>(inputs[i])});
        const double error = std::abs(std::bit_cast<float>(results[i]) - exact) / unit(exact);
        worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    }
    return worst;
}

double last_place(double x) {
    return std::ldexp(1.0, std::max(std::ilogb(x), -126) - 23);
}

} // namespace

TEST_CASE("approximate instructions stay within the errors that PTX states") {
    const auto absolute = [](double) { return 1.0; };
    const auto relative = [](double x) { return std::abs(x); };
    const auto relative_above_one = [](double x) { return std::max(1.0, std::abs(x)); };
    for (const float sign : {1.0F, -1.0F}) {
        const float low = sign * 1e-3F;
        CHECK(worst_error(
                  "ex2", low, sign > 0 ? 127.9F : -149, [](double x) { return std::exp2(x); }, last_place) <= 2);
        CHECK(worst_error(
                  "sin", low, sign * 314, [](double x) { return std::sin(x); }, absolute) <= 0x1p-21);
        CHECK(worst_error(
                  "cos", low, sign * 314, [](double x) { return std::cos(x); }, absolute) <= 0x1p-21);
        CHECK(worst_error(
                  "tanh", low, sign * 100, [](double x) { return std::tanh(x); }, relative) <= 0x1p-11);
    }
    CHECK(worst_error(
              "lg2", 1e-44F, 3e38F, [](double x) { return std::log2(x); }, relative_above_one) <= 0x1p-22);
    CHECK(worst_error(
              "lg2", 0.5F, 2, [](double x) { return std::log2(x); }, absolute) <= 0x1p-22);
    CHECK(worst_error(
              "rsqrt", 1e-44F, 3e38F, [](double x) { return 1 / std::sqrt(x); }, relative) <= 0x1p-23);
}
