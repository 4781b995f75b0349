// Whether OpenGL can share with CUDA, and if not, why.
#include <latecu/opengl.hpp>

#include "api/core/context_guard.hpp"
#include "api/interop/opengl.hpp"
#include "loader/diagnosis/candidates.hpp"
#include "support/text.hpp"

#include <latecu/late_library.hpp>

#include <algorithm>

namespace latecu {

using namespace detail;

namespace {

struct Renderer {
    std::string vendor;
    std::string name;
};

/// Who draws for the current OpenGL context, by OpenGL's own account; empty with no context or no OpenGL.
/// The driver's code does not tell: for Mesa it is "operating system", not the "no device" that is documented.
Renderer current_renderer() {
    static constinit Once<LateLibrary> once;
    const LateLibrary& library = once.get([] {
        return LateLibrary({.file_names = {"libOpenGL.so.0", "libGL.so.1", "libGLESv2.so.2", "opengl32.dll"},
                            .required = {"glGetString"}});
    });
    const auto get_string = library.find<const char*(unsigned)>("glGetString");
    const auto string = [&](unsigned which) {
        const char* const found = get_string != nullptr ? get_string(which) : nullptr;
        return found != nullptr ? printable(found) : std::string();
    };
    constexpr unsigned gl_vendor = 0x1F00;
    constexpr unsigned gl_renderer = 0x1F01;
    return {string(gl_vendor), string(gl_renderer)};
}

opengl::Sharing explain(sys::Result result) {
    using opengl::SharingStatus;
    constexpr const char* remedy = "Run the program on the NVIDIA GPU (on Linux with __NV_PRIME_RENDER_OFFLOAD=1 "
                                   "__GLX_VENDOR_LIBRARY_NAME=nvidia, on Windows in the graphics settings), or copy "
                                   "through the host.";
    const Renderer renderer = current_renderer();
    const bool current = !renderer.vendor.empty();
    if (current && renderer.vendor.find("NVIDIA") == std::string::npos)
        return {SharingStatus::other_vendor,
                {},
                text("OpenGL runs on another vendor's GPU or in software ({}, by {}), so it cannot share with CUDA. {}",
                     renderer.name, renderer.vendor, remedy)};
    if (result == sys::error_no_device && current)
        return {SharingStatus::failed,
                {},
                text("OpenGL runs on a GPU that CUDA does not see ({}): check CUDA_VISIBLE_DEVICES.", renderer.name)};
    if (result == sys::error_no_device)
        return {SharingStatus::other_vendor,
                {},
                text("OpenGL runs on another vendor's GPU, so it cannot share with CUDA. {}", remedy)};
    if (!current && (result == sys::error_invalid_graphics_context || result == sys::error_operating_system))
        return {SharingStatus::no_context, {}, "No OpenGL context is current on this thread: make one current first."};
    const char* const name = error_name(result);
    return {SharingStatus::failed,
            {},
            text("The driver does not share with this OpenGL context: {} gave {} ({}). Copy through the host.",
                 name_of<&Driver::GLGetDevices_v2>(), name != nullptr ? name : "an unknown code",
                 static_cast<int>(result))};
}

} // namespace

opengl::Sharing opengl::sharing() {
    const Report& cuda = probe();
    if (!cuda)
        return {SharingStatus::no_cuda, {}, cuda.summary()};
    if (this_thread.in_callback)
        return {SharingStatus::failed, {}, "A stream callback cannot use CUDA."};

    std::vector<sys::Device> handles(cuda.devices().size());
    const auto room = static_cast<unsigned>(handles.size());
    unsigned count = 0;
    const sys::Result result =
        try_call<&Driver::GLGetDevices_v2>(&count, handles.data(), room, sys::gl_device_list_all);
    if (result != sys::success)
        return explain(result);
    handles.resize(std::min(count, room));

    Sharing found{.status = SharingStatus::ready};
    for (const DeviceInfo& device : cuda.devices())
        if (std::find(handles.begin(), handles.end(), device.handle) != handles.end())
            found.devices.emplace_back(device);
    if (found.devices.empty())
        return explain(sys::error_no_device);
    found.summary = text("OpenGL runs on device {} ({}), and can share with CUDA.", found.devices[0].ordinal(),
                         printable(found.devices[0].name()));
    return found;
}

void detail::fail_registration(sys::Result result, const char* function, std::string_view requirement) {
    const opengl::Sharing sharing = opengl::sharing();
    fail(result, function, sharing ? requirement : sharing.summary);
}

} // namespace latecu
