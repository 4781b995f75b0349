#include "filters.cuh"

namespace img {

__constant__ unsigned weights[radius + 1];

template <int Radius>
__global__ void blur(const Pixel* in, Pixel* out, Size size) {
    // The block's square and its border are read once, by all of its threads together.
    constexpr int side = tile + 2 * Radius;
    __shared__ Pixel square[side][side];
    const int left = blockIdx.x * tile;
    const int top = blockIdx.y * tile;
    for (int row = threadIdx.y; row < side; row += tile)
        for (int column = threadIdx.x; column < side; column += tile)
            square[row][column] = in[size.index(left + column - Radius, top + row - Radius)];
    __syncthreads();

    const int x = left + threadIdx.x;
    const int y = top + threadIdx.y;
    if (x >= size.width || y >= size.height)
        return;
    unsigned sums[4] = {};
    unsigned total = 0;
    for (int dy = -Radius; dy <= Radius; ++dy) {
        for (int dx = -Radius; dx <= Radius; ++dx) {
            const unsigned weight = weights[abs(dx)] * weights[abs(dy)];
            total += weight;
            for (int channel = 0; channel < 4; ++channel)
                sums[channel] += weight * square[threadIdx.y + Radius + dy][threadIdx.x + Radius + dx][channel];
        }
    }
    for (int channel = 0; channel < 4; ++channel)
        out[size.index(x, y)][channel] = sums[channel] / total;
}

} // namespace img
