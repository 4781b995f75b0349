// Registering OpenGL buffers and images with CUDA, by the current functions and by the legacy ones.
#include <latecu/opengl.hpp>

#include "api/core/capture.hpp"
#include "api/core/owned.hpp"
#include "api/interop/graphics.hpp"
#include "api/interop/opengl.hpp"

namespace latecu::opengl {

using namespace detail;

namespace {

std::string buffer_requirement(unsigned buffer) {
    return text("Check that {} names a buffer object of the current OpenGL context, and that it has its storage.",
                buffer);
}

template <auto entry, class Requirement, class... Args>
GraphicsResource register_object(ContextRef context, Requirement requirement, Args... arguments) {
    const ContextGuard guard(context);
    auto registration = make_resource<Owned<&Driver::GraphicsUnregisterResource>>(Access::anchor(context));
    sys::GraphicsResource handle = nullptr;
    if (const sys::Result result = try_call<entry>(&handle, arguments...); result != sys::success)
        fail_registration(result, name_of<entry>(), requirement());
    registration->handle = handle;
    GraphicsResource resource;
    adopt(resource, std::move(registration));
    return resource;
}

class LegacyRegistration final : public Owned<&Driver::GLUnregisterBufferObject> {
public:
    using Owned::Owned;

    /// Without a stream, by the blocking functions.
    Region map(const StreamBase* stream) {
        if (stream_)
            refuse("map", "the buffer is mapped already", sys::error_already_mapped);
        sys::Deviceptr address = 0;
        std::size_t size = 0;
        if (stream != nullptr)
            check_mapping(try_call<&Driver::GLMapBufferObjectAsync_v2>(&address, &size, handle, stream->native()),
                          name_of<&Driver::GLMapBufferObjectAsync_v2>());
        else
            check_mapping(try_call<&Driver::GLMapBufferObject_v2>(&address, &size, handle),
                          name_of<&Driver::GLMapBufferObject_v2>());
        const Anchor anchor{context(), this};
        stream_ = stream != nullptr ? StreamRef(*stream) : StreamRef::legacy(context_of(anchor));
        kept_stream_ = Retained<>::retain(Access::anchor(stream_).resource);
        return {.kind = MemoryKind::device,
                .address = as_pointer(address),
                .layout = make_layout(1, {size, 1}),
                .anchor = anchor};
    }

    void unmap() {
        if (!stream_)
            refuse("unmap", "the buffer is not mapped", sys::error_not_mapped);
        const auto [result, function] = try_unmap();
        check_mapping(result, function);
        stream_ = {};
        kept_stream_ = {};
    }

    void wait_until_idle() override {
        if (stream_)
            stream_.synchronize();
    }

private:
    std::pair<sys::Result, const char*> try_unmap() const noexcept {
        if (stream_.native() == sys::stream_legacy())
            return {try_call<&Driver::GLUnmapBufferObject>(handle), name_of<&Driver::GLUnmapBufferObject>()};
        return {try_call<&Driver::GLUnmapBufferObjectAsync>(handle, stream_.native()),
                name_of<&Driver::GLUnmapBufferObjectAsync>()};
    }

    void destroy() noexcept override {
        if (handle != 0 && stream_)
            if (const auto [result, function] = try_unmap(); result != sys::success)
                report(result, function);
        Owned::destroy();
    }

    /// The stream that the buffer is mapped on; empty while it is not.
    StreamRef stream_;
    Retained<> kept_stream_;
};

LegacyRegistration& registration_of(const LegacyBufferBase& buffer) {
    return static_cast<LegacyRegistration&>(*Access::anchor(buffer).resource);
}

} // namespace

GraphicsResource register_buffer(ContextRef context, unsigned buffer, GraphicsAccess access) {
    return register_object<&Driver::GraphicsGLRegisterBuffer>(
        context, [&] { return buffer_requirement(buffer); }, buffer, access_flags(access));
}

GraphicsResource register_image(ContextRef context, unsigned image, const ImageOptions& options) {
    const unsigned flags = access_flags(options.access) |
                           (options.surface ? sys::graphics_register_flags_surface_ldst : 0U) |
                           (options.gather ? sys::graphics_register_flags_texture_gather : 0U);
    const auto requirement = [&] {
        return text("Check that {} names an image of the current OpenGL context with the target {:#x}, and that it has "
                    "its storage, with 1, 2 or 4 channels and one sample.",
                    image, options.target);
    };
    return register_object<&Driver::GraphicsGLRegisterImage>(context, requirement, image, options.target, flags);
}

LegacyBuffer::LegacyBuffer(ContextRef context, unsigned buffer, GraphicsAccess access) {
    const ContextGuard guard(context);
    auto registration = make_resource<LegacyRegistration>(Access::anchor(context));
    if (const sys::Result result = try_call<&Driver::GLRegisterBufferObject>(buffer); result != sys::success)
        fail_registration(result, name_of<&Driver::GLRegisterBufferObject>(), buffer_requirement(buffer));
    registration->handle = buffer;
    call<&Driver::GLSetBufferObjectMapFlags>(buffer, access_flags(access));
    adopt(*this, std::move(registration));
}

Region LegacyBufferBase::map_region(const StreamBase* stream, std::size_t element_size, std::size_t alignment) const {
    const ContextGuard guard(*this);
    if (stream != nullptr) {
        require_usable(*stream);
        if (Access::anchor(*stream).context != anchor_.context)
            refuse("map", "the buffer and the stream belong to different contexts", sys::error_invalid_handle);
        refuse_if_capturing(*stream, "map", "a mapping; map before the capture");
    }
    const Region bytes = registration_of(*this).map(stream);
    try {
        return reinterpret(bytes, element_size, alignment);
    } catch (const Error&) {
        unmap();
        throw;
    }
}

void LegacyBufferBase::unmap() const {
    const ContextGuard guard(*this);
    registration_of(*this).unmap();
}

} // namespace latecu::opengl
