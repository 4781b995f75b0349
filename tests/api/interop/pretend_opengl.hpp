// The examples' OpenGL interface, over the simulator's pretend objects.
#pragma once

#include "examples/common/opengl_context.hpp"

#include <latecu/sim.hpp>

#include <cstring>

namespace test {

class PretendOpenGl final : public example::OpenGlContext {
public:
    PretendOpenGl() = default;
    PretendOpenGl(const PretendOpenGl&) = delete;
    PretendOpenGl& operator=(const PretendOpenGl&) = delete;

    ~PretendOpenGl() override {
        for (const unsigned name : names_)
            latecu::sim::delete_gl_object(name);
        latecu::sim::set_gl_device(0);
    }

    bool is_nvidias() override { return true; }

    unsigned create_buffer(std::span<const std::byte> contents) override {
        const unsigned name = names_.emplace_back(latecu::sim::create_gl_buffer(contents.size()));
        assign(latecu::sim::gl_contents(name), contents);
        return name;
    }

    void read_buffer(unsigned buffer, std::span<std::byte> contents) override {
        assign(contents, latecu::sim::gl_contents(buffer));
    }

    example::GlImage create_image(unsigned target, latecu::Extent extent, unsigned levels) override {
        names_.push_back(latecu::sim::create_gl_texture({.target = target,
                                                         .width = extent.width,
                                                         .height = extent.height,
                                                         .depth = extent.depth > 1 ? extent.depth : 0,
                                                         .levels = levels}));
        return {names_.back(), target, extent};
    }

    void write_image(const example::GlImage& image, std::span<const example::Pixel> pixels, unsigned layer,
                     unsigned level) override {
        assign(contents_of(image, layer, level), std::as_bytes(pixels));
    }

    std::vector<example::Pixel> read_image(const example::GlImage& image, unsigned layer, unsigned level) override {
        std::vector<example::Pixel> pixels(image.plane(level).width * image.plane(level).height);
        assign(std::as_writable_bytes(std::span(pixels)), contents_of(image, layer, level));
        return pixels;
    }

private:
    static std::span<std::byte> contents_of(const example::GlImage& image, unsigned layer, unsigned level) {
        if (image.target != latecu::opengl::texture_3d)
            return latecu::sim::gl_contents(image.name, layer, level);
        const std::size_t slice = image.plane(level).width * image.plane(level).height * sizeof(example::Pixel);
        return latecu::sim::gl_contents(image.name, 0, level).subspan(layer * slice, slice);
    }

    static void assign(std::span<std::byte> to, std::span<const std::byte> from) {
        if (to.size() != from.size())
            throw std::invalid_argument("the data does not have the size of the OpenGL object");
        std::memcpy(to.data(), from.data(), from.size());
    }

    std::vector<unsigned> names_;
};

} // namespace test
