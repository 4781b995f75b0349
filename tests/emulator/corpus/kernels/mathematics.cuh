// For both compilers: the same expressions, by libdevice and by the host's library.
#pragma once

#include <cmath>

constexpr int function_count = 26;

template <class Real>
#ifdef __CUDACC__
__host__ __device__
#endif
    void
    apply_functions(int number, Real* results) {
    const Real x = static_cast<Real>(number + 1) / 1024, large = static_cast<Real>(number) * 65536;
    const Real all[function_count] = {std::sin(large),
                                      std::cos(7 * x),
                                      std::tan(x),
                                      std::asin(x),
                                      std::acos(x),
                                      std::atan2(x, 1 - x),
                                      std::sinh(9 * x),
                                      std::tanh(3 * x),
                                      std::asinh(large),
                                      std::exp(-40 * x),
                                      std::exp2(50 * x),
                                      std::expm1(x / 64),
                                      std::log(x),
                                      std::log10(large + 1),
                                      std::log1p(x),
                                      std::pow(x, 9 * x),
                                      std::sqrt(large),
                                      std::cbrt(-x),
                                      std::hypot(x, large),
                                      std::erf(2 * x),
                                      std::erfc(4 * x),
                                      std::tgamma(8 * x),
                                      std::round(9 * x),
                                      std::fmod(large, x),
                                      std::remainder(large, x),
                                      std::ldexp(x, number % 40)};
    for (int i = 0; i < function_count; ++i)
        results[i] = all[i];
}
