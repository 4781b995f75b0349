// This file is compiled with -O2 in every kind of build.
#include "loops.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

namespace bench::loops {
namespace {

float normal_share(float d) {
    const float k = 1 / (1 + 0.2316419F * std::abs(d));
    const float series =
        k * (0.31938153F + k * (-0.35656378F + k * (1.78147794F + k * (-1.82125598F + k * 1.33027443F))));
    const float tail = 0.39894228F * std::exp(-0.5F * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

} // namespace

void saxpy(Part items, const float* x, const float* y, float* out, int /*count*/) {
    for (int i = items.first; i < items.end; ++i)
        out[i] = 2.5F * x[i] + y[i];
}

void grey(Part pixels, const Byte* rgb, Byte* out, int /*count*/) {
    for (std::ptrdiff_t i = pixels.first; i < pixels.end; ++i)
        out[i] = static_cast<Byte>((77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8);
}

void jacobi(Part rows, const float* in, float* out, int side) {
    for (int y = std::max(rows.first, 1); y < std::min(rows.end, side - 1); ++y)
        for (int i = y * side + 1; i < (y + 1) * side - 1; ++i)
            out[i] = 0.25F * (in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
}

void sobel(Part rows, const Byte* in, Byte* out, int side) {
    for (int y = std::max(rows.first, 1); y < std::min(rows.end, side - 1); ++y)
        for (int i = y * side + 1; i < (y + 1) * side - 1; ++i) {
            const Byte* p = in + i;
            const int across = p[1 - side] + 2 * p[1] + p[1 + side] - p[-1 - side] - 2 * p[-1] - p[side - 1];
            const int down = p[side - 1] + 2 * p[side] + p[side + 1] - p[-1 - side] - 2 * p[-side] - p[1 - side];
            out[i] = static_cast<Byte>(std::min(std::abs(across) + std::abs(down), 255));
        }
}

void convolve(Part rows, const float* in, const float* weights, float* out, int side) {
    for (int y = rows.first; y < rows.end; ++y)
        for (int x = 0; x < side; ++x) {
            float sum = 0;
            for (int dy = -2; dy <= 2; ++dy)
                for (int dx = -2; dx <= 2; ++dx)
                    sum += weights[(dy + 2) * 5 + dx + 2] *
                           in[std::clamp(y + dy, 0, side - 1) * side + std::clamp(x + dx, 0, side - 1)];
            out[y * side + x] = sum;
        }
}

// A band of 32 rows at a time, which keeps what it writes in the cache.
void transpose(Part bands, const float* in, float* out, int side) {
    for (int top = bands.first * 32; top < bands.end * 32; top += 32)
        for (int x = 0; x < side; ++x)
            for (int y = top; y < top + 32; ++y)
                out[x * side + y] = in[y * side + x];
}

void block_sums(Part blocks, const float* in, float* out, int count) {
    for (int block = blocks.first; block < blocks.end; ++block) {
        float sum = 0;
        for (int i = block * 256; i < std::min(block * 256 + 256, count); ++i)
            sum += in[i];
        out[block] = sum;
    }
}

void row_products(Part rows, const float* matrix, const float* column, float* out, int width) {
    for (int y = rows.first; y < rows.end; ++y) {
        float sum = 0;
        for (int x = 0; x < width; ++x)
            sum += matrix[y * width + x] * column[x];
        out[y] = sum;
    }
}

void block_scans(Part blocks, const float* in, float* out, int count) {
    for (int block = blocks.first; block < blocks.end; ++block) {
        float sum = 0;
        for (int i = block * 256; i < std::min(block * 256 + 256, count); ++i)
            out[i] = sum += in[i];
    }
}

void histogram(Part items, const Byte* in, unsigned* out, int /*count*/) {
    std::array<unsigned, 256> bins{};
    for (int i = items.first; i < items.end; ++i)
        ++bins[in[i]];
    for (const unsigned bin : bins)
        std::atomic_ref(*out++) += bin;
}

// The inner loop goes along rows of both matrices.
void matrix_product(Part rows, const float* a, const float* b, float* out, int side) {
    for (int y = rows.first; y < rows.end; ++y)
        for (int k = 0; k < side; ++k) {
            const float factor = a[y * side + k];
            for (int x = 0; x < side; ++x)
                out[y * side + x] += factor * b[k * side + x];
        }
}

void gravity(Part items, const Body* bodies, float* out, int count) {
    for (std::ptrdiff_t i = items.first; i < items.end; ++i) {
        const Body own = bodies[i];
        float x = 0, y = 0, z = 0;
        for (int j = 0; j < count; ++j) {
            const Body other = bodies[j];
            const float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
            const float nearness = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 0.01F);
            const float pull = other.mass * nearness * nearness * nearness;
            x += dx * pull;
            y += dy * pull;
            z += dz * pull;
        }
        out[3 * i] = x / static_cast<float>(count);
        out[3 * i + 1] = y / static_cast<float>(count);
        out[3 * i + 2] = z / static_cast<float>(count);
    }
}

void mandelbrot(Part rows, int* out, int side) {
    const auto place = [side](int index) { return 3.0F * static_cast<float>(index) / static_cast<float>(side); };
    for (int row = rows.first; row < rows.end; ++row)
        for (int column = 0; column < side; ++column) {
            const float real = place(column) - 2, imaginary = place(row) - 1.5F;
            float x = 0, y = 0;
            int steps = 0;
            for (; steps < 128 && x * x + y * y < 4; ++steps) {
                const float next = x * x - y * y + real;
                y = 2 * x * y + imaginary;
                x = next;
            }
            out[row * side + column] = steps;
        }
}

void black_scholes(Part items, const float* prices, const float* years, float* out, int /*count*/) {
    for (int i = items.first; i < items.end; ++i) {
        const float rate = 0.02F, volatility = 0.3F, spread = volatility * std::sqrt(years[i]);
        const float d = (std::log(prices[i]) + (rate + 0.5F * volatility * volatility) * years[i]) / spread;
        out[i] = prices[i] * normal_share(d) - std::exp(-rate * years[i]) * normal_share(d - spread);
    }
}

} // namespace bench::loops
