// One of each kind of thing that can be exposed.
#pragma once

#include <latecu/expose.hpp>

#include <cstddef>
#include <cstdint>

extern "C" LATECU_KERNEL void plain(int* out, float factor, int value);

LATECU_EXPOSE(plain);

namespace shapes {

struct Line {
    float slope;
    double offset;

    LATECU_HOST_DEVICE double at(float x) const { return slope * x + offset; }
};

struct alignas(32) Four {
    double values[4];
};

struct alignas(128) Wide {
    int values[32];
};

struct Opaque;

LATECU_CONSTANT int table[2][2];
LATECU_DEVICE Line line;
LATECU_CONSTANT const float thirds[2];

template <class T, unsigned Count>
LATECU_KERNEL void sum(T* out, const T* __restrict__ in);

LATECU_KERNEL void fill(int* out, std::size_t count);
LATECU_KERNEL void fill(float* out, std::size_t count);
inline constexpr auto& fill_floats = latecu::overload<float*, std::size_t>(fill);

LATECU_KERNEL void last_of_four(Four four, double* out);
LATECU_KERNEL void last_of_wide(int* out, Wide wide, int more);

namespace inner {
LATECU_KERNEL void follow(Line* before, Line next, const Opaque* unused);
}

LATECU_EXPOSE(table, line, sum<float, 3>, sum<std::uint8_t, 2>, fill_floats, inner::follow);
LATECU_EXPOSE(last_of_four, last_of_wide, thirds);

} // namespace shapes
