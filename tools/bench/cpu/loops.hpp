// What each kernel does, as one would write it for a CPU.
#pragma once

#include <cstdint>

namespace bench::loops {

/// The items or rows that one call sees to. Calls for other parts may run at the same time.
struct Part {
    int first, end;
};

struct Body {
    float x, y, z, mass;
};

using Byte = std::uint8_t;

void saxpy(Part items, const float* x, const float* y, float* out, int count);
void grey(Part pixels, const Byte* rgb, Byte* out, int count);
void jacobi(Part rows, const float* in, float* out, int side);
void sobel(Part rows, const Byte* in, Byte* out, int side);
void convolve(Part rows, const float* in, const float* weights, float* out, int side);
void transpose(Part bands, const float* in, float* out, int side);
void block_sums(Part blocks, const float* in, float* out, int count);
void row_products(Part rows, const float* matrix, const float* column, float* out, int width);
void block_scans(Part blocks, const float* in, float* out, int count);
void histogram(Part items, const Byte* in, unsigned* out, int count);
void matrix_product(Part rows, const float* a, const float* b, float* out, int side);
void gravity(Part items, const Body* bodies, float* out, int count);
void mandelbrot(Part rows, int* out, int side);
void black_scholes(Part items, const float* prices, const float* years, float* out, int count);

} // namespace bench::loops
