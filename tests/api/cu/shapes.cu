#include "shapes.cuh"

extern "C" __global__ void plain(int* out, float factor, int value) {
    *out = static_cast<int>(factor * static_cast<float>(value));
}

namespace shapes {

__constant__ int table[2][2] = {{1, 2}, {3, 4}};
__device__ Line line;
__constant__ const float thirds[2] = {3, 6};
static __device__ int turns = 5;

template <class T, unsigned Count>
__global__ void sum(T* out, const T* __restrict__ in) {
    *out = static_cast<T>(table[1][1]);
    for (unsigned index = 0; index < Count; ++index)
        *out += in[index];
}

__global__ void fill(int* out, std::size_t count) {
    out[count - 1] = 1;
}

__global__ void fill(float* out, std::size_t count) {
    out[count - 1] = 0.5F;
}

__global__ void last_of_four(Four four, double* out) {
    *out = four.values[3];
}

__global__ void last_of_wide(int* out, Wide wide, int more) {
    *out = wide.values[31] + more;
}

__global__ void take_turn(int* out) {
    *out = turns++;
}

__global__ void inner::follow(Line* before, Line next, const Opaque*) {
    *before = line;
    line = {next.slope, next.at(2)};
}

} // namespace shapes
