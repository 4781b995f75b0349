// Blurs a picture: on the GPU where there is one, and on the CPU where there is none. There is one kernel for both,
// and linking latecu::cpu is all that it takes.
// Usage: image-filter [OUTPUT.png [INPUT]]    With no input, it blurs a test card.
#include "filters.hpp" // Written by latecu_add_kernels: filters::image, and what filters.cuh exposes.
#include "picture.hpp"

#include <latecu/latecu.hpp>

#include <cstdio>

using example::Picture;

namespace {

/// A bell curve.
constexpr std::array<unsigned, img::radius + 1> weights{20, 15, 6, 1};

Picture blur(const Picture& in) {
    latecu::Context gpu;
    latecu::Stream stream(gpu);
    latecu::Module module(gpu, filters::image);
    module.write<img::weights>(weights);

    latecu::DeviceBuffer<img::Pixel> source(stream, in.pixels), blurred(stream, in.pixels.size());
    stream.launch(module.kernel<img::blur<img::radius>>(), latecu::cover(in.extent, {img::tile, img::tile}), source,
                  blurred, img::Size{static_cast<int>(in.extent.width), static_cast<int>(in.extent.height)});
    Picture out = in;
    stream.copy(blurred, out.pixels);
    stream.synchronize();
    std::printf("Blurred on the %s (%s).\n", latecu::probe().is_cpu() ? "CPU" : "GPU",
                gpu.device().info().name.c_str());
    return out;
}

/// A chequerboard over two gradients.
Picture test_card(std::size_t width, std::size_t height) {
    Picture card{{width, height}, {}};
    for (std::size_t y = 0; y < height; ++y)
        for (std::size_t x = 0; x < width; ++x)
            card.pixels.push_back({static_cast<std::uint8_t>(x * 255 / width),
                                   static_cast<std::uint8_t>(y * 255 / height),
                                   static_cast<std::uint8_t>((x / 20 + y / 20) % 2 * 255), 255});
    return card;
}

} // namespace

int main(int argc, char** argv) try {
    if (argc > 3 || (argc > 1 && argv[1][0] == '-')) {
        std::fputs("usage: image-filter [OUTPUT.png [INPUT]]\n", stderr);
        return 2;
    }
    const char* const output = argc > 1 ? argv[1] : "blurred.png";
    std::puts(latecu::probe().summary().c_str());
    const Picture picture = blur(argc > 2 ? example::read_picture(argv[2]) : test_card(1000, 600));
    example::write_png(output, picture);
    std::printf("Wrote %zu x %zu pixels to %s.\n", picture.extent.width, picture.extent.height, output);
} catch (const std::exception& error) {
    std::fprintf(stderr, "image-filter: %s\n", error.what());
    return 1;
}
