#include "opengl_context.hpp"

#include <latecu/late_library.hpp>

#include <array>
#include <cstdint>
#include <stdexcept>

namespace example {
namespace {

using Handle = void*;

constexpr int egl_none = 0x3038;
constexpr int egl_context_major_version = 0x3098;
constexpr int egl_context_minor_version = 0x30FB;
constexpr int egl_cuda_device_nv = 0x323A;
constexpr unsigned egl_opengl_api = 0x30A2;
constexpr unsigned egl_platform_device = 0x313F;

constexpr unsigned gl_unsigned_byte = 0x1401;
constexpr unsigned gl_rgba = 0x1908;
constexpr unsigned gl_vendor = 0x1F00;
constexpr unsigned gl_rgba8 = 0x8058;
constexpr unsigned gl_dynamic_draw = 0x88E8;
constexpr unsigned gl_read_framebuffer = 0x8CA8;
constexpr unsigned gl_color_attachment0 = 0x8CE0;

/// Calls a function of EGL or OpenGL by name. The arguments must have exactly its parameters' types.
template <class Result = void, class... Args>
Result call(const char* name, Args... arguments) {
    static constinit latecu::Once<latecu::LateLibrary> once;
    const latecu::LateLibrary& egl = once.get([] {
        return latecu::LateLibrary(
            {.title = "EGL", .file_names = {"libEGL.so.1", "libEGL.dll"}, .required = {"eglGetProcAddress"}});
    });
    if (!egl)
        throw std::runtime_error(egl.summary());
    void* const function = egl.find<void*(const char*)>("eglGetProcAddress")(name);
    if (function == nullptr)
        throw std::runtime_error(std::string("EGL has no ") + name + "; is a graphics driver installed?");
    return reinterpret_cast<Result (*)(Args...)>(function)(arguments...);
}

template <class... Args>
void gl(const char* name, Args... arguments) {
    call(name, arguments...);
    if (const auto error = call<unsigned>("glGetError"); error != 0)
        throw std::runtime_error(std::string(name) + " failed with OpenGL error " + std::to_string(error));
}

int side(std::size_t texels) {
    return static_cast<int>(texels);
}

bool is_flat(unsigned target) {
    return target == latecu::opengl::texture_2d || target == latecu::opengl::texture_rectangle;
}

/// EGL's devices, those that CUDA knows first.
std::vector<Handle> list_devices() {
    std::vector<Handle> devices(32);
    int count = 0;
    call<unsigned>("eglQueryDevicesEXT", static_cast<int>(devices.size()), devices.data(), &count);
    devices.resize(count);
    std::stable_partition(devices.begin(), devices.end(), [](Handle device) {
        std::intptr_t ordinal = 0;
        return call<unsigned>("eglQueryDeviceAttribEXT", device, egl_cuda_device_nv, &ordinal) != 0;
    });
    return devices;
}

class HeadlessContext final : public OpenGlContext {
public:
    HeadlessContext() {
        for (Handle device : list_devices())
            if (try_to_open(device))
                return;
        throw std::runtime_error("EGL has no device with OpenGL 4.5");
    }

    HeadlessContext(const HeadlessContext&) = delete;
    HeadlessContext& operator=(const HeadlessContext&) = delete;
    ~HeadlessContext() override { close(); }

    bool is_nvidias() override {
        return std::string_view(call<const char*>("glGetString", gl_vendor)).starts_with("NVIDIA");
    }

    unsigned create_buffer(std::span<const std::byte> contents) override {
        unsigned name = 0;
        gl("glCreateBuffers", 1, &name);
        gl("glNamedBufferData", name, std::ssize(contents), contents.data(), gl_dynamic_draw);
        return name;
    }

    void read_buffer(unsigned buffer, std::span<std::byte> contents) override {
        gl("glGetNamedBufferSubData", buffer, std::ptrdiff_t{0}, std::ssize(contents), contents.data());
    }

    GlImage create_image(unsigned target, latecu::Extent extent, unsigned levels) override {
        const int width = side(extent.width);
        const int height = side(extent.height);
        unsigned name = 0;
        if (target == latecu::opengl::renderbuffer) {
            gl("glCreateRenderbuffers", 1, &name);
            gl("glNamedRenderbufferStorage", name, gl_rgba8, width, height);
            return {name, target, extent};
        }
        gl("glCreateTextures", target, 1, &name);
        if (is_flat(target) || target == latecu::opengl::texture_cube_map)
            gl("glTextureStorage2D", name, side(levels), gl_rgba8, width, height);
        else
            gl("glTextureStorage3D", name, side(levels), gl_rgba8, width, height, side(extent.depth));
        return {name, target, extent};
    }

    void write_image(const GlImage& image, std::span<const Pixel> pixels, unsigned layer, unsigned level) override {
        const latecu::Extent plane = image.plane(level);
        if (pixels.size() != plane.width * plane.height)
            throw std::invalid_argument("write_image: the pixels do not fill the image");
        if (is_flat(image.target))
            gl("glTextureSubImage2D", image.name, side(level), 0, 0, side(plane.width), side(plane.height), gl_rgba,
               gl_unsigned_byte, pixels.data());
        else
            gl("glTextureSubImage3D", image.name, side(level), 0, 0, side(layer), side(plane.width), side(plane.height),
               1, gl_rgba, gl_unsigned_byte, pixels.data());
    }

    std::vector<Pixel> read_image(const GlImage& image, unsigned layer, unsigned level) override {
        unsigned frame = 0;
        gl("glCreateFramebuffers", 1, &frame);
        if (image.target == latecu::opengl::renderbuffer)
            gl("glNamedFramebufferRenderbuffer", frame, gl_color_attachment0, image.target, image.name);
        else if (is_flat(image.target))
            gl("glNamedFramebufferTexture", frame, gl_color_attachment0, image.name, side(level));
        else
            gl("glNamedFramebufferTextureLayer", frame, gl_color_attachment0, image.name, side(level), side(layer));

        const latecu::Extent plane = image.plane(level);
        std::vector<Pixel> pixels(plane.width * plane.height);
        gl("glBindFramebuffer", gl_read_framebuffer, frame);
        gl("glReadPixels", 0, 0, side(plane.width), side(plane.height), gl_rgba, gl_unsigned_byte, pixels.data());
        gl("glDeleteFramebuffers", 1, &frame);
        return pixels;
    }

private:
    bool try_to_open(Handle device) {
        display_ = call<Handle>("eglGetPlatformDisplayEXT", egl_platform_device, device, Handle{});
        if (display_ == nullptr || call<unsigned>("eglInitialize", display_, Handle{}, Handle{}) == 0 ||
            call<unsigned>("eglBindAPI", egl_opengl_api) == 0)
            return false;
        const std::array attributes{egl_context_major_version, 4, egl_context_minor_version, 5, egl_none};
        context_ = call<Handle>("eglCreateContext", display_, Handle{}, Handle{}, attributes.data());
        if (context_ != nullptr && call<unsigned>("eglMakeCurrent", display_, Handle{}, Handle{}, context_) != 0)
            return true;
        close();
        return false;
    }

    /// The display stays open: EGL has one a device for the whole process.
    void close() {
        call<unsigned>("eglMakeCurrent", display_, Handle{}, Handle{}, Handle{});
        if (context_ != nullptr)
            call<unsigned>("eglDestroyContext", display_, std::exchange(context_, nullptr));
    }

    Handle display_ = nullptr;
    Handle context_ = nullptr;
};

} // namespace

std::unique_ptr<OpenGlContext> open_headless_opengl() {
    return std::make_unique<HeadlessContext>();
}

} // namespace example
