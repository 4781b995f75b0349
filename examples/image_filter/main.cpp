// Blurs a picture: on the GPU where there is one, and on the CPU where there is none. Both give the same pixels.
// Usage: image-filter [OUTPUT.png [INPUT]]    With no input, it blurs a test card.
#include "filters.hpp" // Written by latecu_add_kernels: filters::image, and what filters.cuh exposes.
#include "picture.hpp"

#include <latecu/latecu.hpp>
#include <latecu/requirements.hpp>

#include <cstdio>
#include <cstdlib>

using example::Picture;

namespace {

/// A bell curve.
constexpr std::array<unsigned, img::radius + 1> weights{20, 15, 6, 1};

img::Size size_of(const Picture& picture) {
    return {static_cast<int>(picture.extent.width), static_cast<int>(picture.extent.height)};
}

Picture blur_on_gpu(const Picture& in, const latecu::DeviceInfo& device) {
    latecu::Context gpu{latecu::Device(device)};
    latecu::Stream stream(gpu);
    latecu::Module module(gpu, filters::image);
    module.write<img::weights>(weights);

    latecu::DeviceBuffer<img::Pixel> source(stream, in.pixels), blurred(stream, in.pixels.size());
    stream.launch(module.kernel<img::blur<img::radius>>(), latecu::cover(in.extent, {img::tile, img::tile}), source,
                  blurred, size_of(in));
    Picture out = in;
    stream.copy(blurred, out.pixels);
    stream.synchronize();
    std::printf("Blurred on the GPU (%s).\n", device.name.c_str());
    return out;
}

img::Pixel blurred_pixel(const Picture& in, int x, int y) {
    std::array<unsigned, 4> sums{};
    unsigned total = 0;
    for (int dy = -img::radius; dy <= img::radius; ++dy) {
        for (int dx = -img::radius; dx <= img::radius; ++dx) {
            const unsigned weight = weights[std::abs(dx)] * weights[std::abs(dy)];
            const img::Pixel& neighbour = in.pixels[size_of(in).index(x + dx, y + dy)];
            total += weight;
            for (std::size_t channel = 0; channel < sums.size(); ++channel)
                sums[channel] += weight * neighbour[channel];
        }
    }
    img::Pixel pixel{};
    for (std::size_t channel = 0; channel < sums.size(); ++channel)
        pixel[channel] = static_cast<std::uint8_t>(sums[channel] / total);
    return pixel;
}

Picture blur_on_cpu(const Picture& in) {
    Picture out{in.extent, {}};
    for (int y = 0; y < size_of(in).height; ++y)
        for (int x = 0; x < size_of(in).width; ++x)
            out.pixels.push_back(blurred_pixel(in, x, y));
    std::puts("Blurred on the CPU.");
    return out;
}

Picture blur(const Picture& in) {
    if (const auto choice = latecu::choose_device({.image = filters::image}); !choice) {
        std::puts(choice.summary.c_str());
    } else {
        try {
            return blur_on_gpu(in, *choice.device);
        } catch (const latecu::Error& error) { // The GPU is there, but short of memory, say.
            std::puts(error.what());
        }
    }
    return blur_on_cpu(in);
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
    const Picture picture = blur(argc > 2 ? example::read_picture(argv[2]) : test_card(1000, 600));
    example::write_png(output, picture);
    std::printf("Wrote %zu x %zu pixels to %s.\n", picture.extent.width, picture.extent.height, output);
} catch (const std::exception& error) {
    std::fprintf(stderr, "image-filter: %s\n", error.what());
    return 1;
}
