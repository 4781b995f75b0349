#include "sums.cuh"

__device__ int with_extras(int value);

template <class T>
__global__ void weigh(T* out, int2 pair) {
    constexpr int weights[] = {WEIGHTS};
    *out = with_extras(pair.x * weights[0] + pair.y * weights[1]);
}
