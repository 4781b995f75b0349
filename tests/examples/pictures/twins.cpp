// Linked into the examples to run them on the simulator: twins of their kernels, and its pretend OpenGL.
#include "tests/api/interop/pretend_opengl.hpp"

#include <cstdlib>

using namespace latecu;
using example::Pixel;

namespace {

void blur(const sim::Thread& thread, sys::TexObject picture, Pixel* band, std::size_t pitch, std::size_t width,
          std::size_t height, std::size_t top, int radius) {
    if (thread.x() >= width || thread.y() >= height)
        return;
    const double x = static_cast<double>(thread.x()) + 0.5;
    const double y = static_cast<double>(top + thread.y()) + 0.5;
    std::array<unsigned, 4> sum{};
    for (int dy = -radius; dy <= radius; ++dy) {
        for (int dx = -radius; dx <= radius; ++dx) {
            const auto texel = thread.sample<unsigned>(picture, {x + dx, y + dy});
            std::transform(sum.begin(), sum.end(), texel.begin(), sum.begin(), std::plus());
        }
    }
    Pixel& out = band[thread.y() * pitch / sizeof(Pixel) + thread.x()];
    std::transform(sum.begin(), sum.end(), out.begin(),
                   [&](unsigned total) { return total / ((2 * radius + 1) * (2 * radius + 1)); });
}

const struct Setup {
    Setup() {
        sim::register_kernel<sys::TexObject, Pixel*, std::size_t, std::size_t, std::size_t, std::size_t, int>("blur",
                                                                                                              blur);
        if (std::getenv("TEST_OTHER_VENDOR") != nullptr)
            sim::set_gl_device(sim::other_vendors_gpu);
        if (std::getenv("TEST_OUT_OF_MEMORY") != nullptr)
            sim::fail("cuMemAllocPitch", sys::error_out_of_memory);
    }
} setup;

} // namespace

// With this defined, the linker has no need of the real one in the examples' library.
std::unique_ptr<example::OpenGlContext> example::open_headless_opengl() {
    return std::make_unique<test::PretendOpenGl>();
}
