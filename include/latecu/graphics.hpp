// Buffers and images of a graphics API, lent to CUDA for a while. <latecu/opengl.hpp> registers OpenGL's.
#pragma once

#include <latecu/mipmapped_array.hpp>
#include <latecu/stream.hpp>
#include <latecu/view.hpp>

#include <initializer_list>
#include <span>

namespace latecu {

/// What CUDA will do with a resource. Promising less can save the driver a copy.
enum class GraphicsAccess {
    read_write,
    read_only,
    write_only, ///< all of it is written, so what it held may be discarded
};

/// What a GraphicsResource and a GraphicsResourceRef can do, besides being mapped.
class GraphicsResourceBase : public detail::ContextObject<sys::GraphicsResource> {
public:
    /// Changes the access for later mappings. Throws while the resource is mapped.
    void set_access(GraphicsAccess access) const;

protected:
    LATECU_DETAIL_BASE(GraphicsResourceBase, "graphics resource");
};

/// A registration that someone else keeps alive.
class GraphicsResourceRef : public GraphicsResourceBase {
public:
    LATECU_DETAIL_REF(GraphicsResourceRef, GraphicsResourceBase);

    /// A resource of any API that the driver can register: Direct3D, EGL and VDPAU too.
    static GraphicsResourceRef from_native(ContextRef context, sys::GraphicsResource resource);
};

/// A registered buffer or image. Registering is slow and mapping is cheap, so keep it from frame to frame.
/// It must die before the graphics object and its context do.
class GraphicsResource : public detail::Owner<GraphicsResourceBase> {
public:
    GraphicsResource() = default;
};

/// One array of an image.
struct Subresource {
    /// Of an array texture; or a cubemap's face, in the order +x, -x, +y, -y, +z, -z.
    Count layer = 0;
    Count level = 0;
};

/// Lends resources to CUDA until the end of the scope. Work on the stream sees what was drawn before, and what is
/// drawn afterwards sees that work. Meanwhile the graphics API must leave the resources alone.
/// Views are valid until the end, and may be somewhere else in the next mapping.
class [[nodiscard]] GraphicsMapping {
public:
    /// Keeps the stream and the resources alive. Mapping several at once is faster than one by one.
    GraphicsMapping(StreamRef stream, std::span<const GraphicsResourceRef> resources);
    GraphicsMapping(StreamRef stream, std::initializer_list<GraphicsResourceRef> resources)
        : GraphicsMapping(stream, std::span(resources.begin(), resources.size())) {}
    GraphicsMapping(StreamRef stream, GraphicsResourceRef resource)
        : GraphicsMapping(stream, std::span(&resource, 1)) {}

    GraphicsMapping(const GraphicsMapping&) = delete;
    GraphicsMapping& operator=(const GraphicsMapping&) = delete;
    ~GraphicsMapping();

    /// A buffer as elements of T. Throws unless it holds a whole number of them.
    template <class T>
    DeviceSpan<T> span(GraphicsResourceRef buffer) const {
        return bytes(buffer).template as<T>();
    }

    /// The start of a buffer as rows of T. Throws if it is too small.
    template <class T>
    DeviceView2D<T> view_2d(GraphicsResourceRef buffer, Extent extent, Pitch pitch = {}) const {
        const DeviceSpan<std::byte> all = bytes(buffer);
        return all.first(all.size() - all.size() % sizeof(T)).template as<T>().as_2d(extent, pitch);
    }

    /// One layer and level of an image. Throws unless its texels have the size of T.
    template <class T = void>
    ArrayView<T> array(GraphicsResourceRef image, const Subresource& part = {}) const {
        return ArrayView<T>(array_part(image, part, detail::texel_size<T>));
    }

    /// A whole image, for a texture that reads all of its levels.
    template <class T = void>
    MipmappedArrayRef<T> mipmapped_array(GraphicsResourceRef image, Count level_count) const {
        return MipmappedArrayRef<T>(mipmap(image, level_count, detail::texel_size<T>));
    }

    /// Ends the mapping early, throwing where the destructor could only report. Repeating it is harmless.
    void unmap();

private:
    class State;

    DeviceSpan<std::byte> bytes(GraphicsResourceRef buffer) const;
    detail::ArrayPart array_part(GraphicsResourceRef image, const Subresource& part, std::size_t element_size) const;
    detail::Mipmap mipmap(GraphicsResourceRef image, std::size_t level_count, std::size_t element_size) const;

    State* state_;
};

} // namespace latecu
