// Mapping the registered objects of a graphics API for CUDA, and viewing their memory.
#include "api/interop/graphics.hpp"

#include "api/core/capture.hpp"
#include "api/core/owned.hpp"

#include <algorithm>
#include <vector>

namespace latecu {

using namespace detail;

unsigned detail::access_flags(GraphicsAccess access) noexcept {
    if (access == GraphicsAccess::read_write)
        return sys::graphics_map_resource_flags_none;
    return access == GraphicsAccess::read_only ? sys::graphics_map_resource_flags_read_only
                                               : sys::graphics_map_resource_flags_write_discard;
}

void detail::check_mapping(sys::Result result, const char* function) {
    if (result == sys::error_already_mapped)
        fail(result, function, "End the earlier mapping first.");
    if (result == sys::error_invalid_graphics_context)
        fail(result, function, "The graphics context that the resource came from must be current on this thread.");
    check(result, function);
}

void GraphicsResourceBase::set_access(GraphicsAccess access) const {
    const ContextGuard guard(*this);
    check_mapping(try_call<&Driver::GraphicsResourceSetMapFlags_v2>(native_, access_flags(access)),
                  name_of<&Driver::GraphicsResourceSetMapFlags_v2>());
}

GraphicsResourceRef GraphicsResourceRef::from_native(ContextRef context, sys::GraphicsResource resource) {
    return borrow<GraphicsResourceRef>(resource, context);
}

/// The resource that views of a mapping are anchored to. A texture made from one keeps the registrations alive, but not
/// the mapping open: the graphics API must get its objects back when the scope says so.
class GraphicsMapping::State final : public Resource {
public:
    State(StreamRef stream, std::span<const GraphicsResourceRef> resources)
        : Resource(Access::anchor(stream)), stream_(stream) {
        for (const GraphicsResourceRef& resource : resources) {
            require_usable(resource);
            if (Access::anchor(resource).context != context())
                refuse("GraphicsMapping", "a resource and the stream belong to different contexts",
                       sys::error_invalid_handle);
            if (includes(resource))
                refuse("GraphicsMapping", "a resource is listed twice", sys::error_invalid_handle);
            handles_.push_back(resource.native());
            registrations_.push_back(Retained<>::retain(Access::anchor(resource).resource));
        }
    }

    void map() {
        if (!handles_.empty())
            check_mapping(try_call<&Driver::GraphicsMapResources>(count(), handles_.data(), stream_.native()),
                          name_of<&Driver::GraphicsMapResources>());
        mapped_ = !handles_.empty();
    }

    void unmap() {
        if (!mapped_)
            return;
        const ContextGuard guard(stream_);
        check_mapping(try_call<&Driver::GraphicsUnmapResources>(count(), handles_.data(), stream_.native()),
                      name_of<&Driver::GraphicsUnmapResources>());
        mapped_ = false;
    }

    /// Unmaps now if this thread may call the driver, and otherwise leaves that to destroy().
    void end_scope() noexcept {
        if (!mapped_ || this_thread.in_callback || this_thread.capture != nullptr || forked() || is_stale())
            return;
        const RelaxedCaptureMode relaxed;
        if (const ContextSwitch current(context()); current.result() == sys::success)
            destroy();
    }

    /// The anchor for a view of a resource. Throws unless that is mapped here.
    Anchor anchor_for(const GraphicsResourceRef& resource) {
        require_usable(resource);
        if (!includes(resource))
            refuse("GraphicsMapping", "that resource is not part of this mapping", sys::error_not_mapped);
        if (!mapped_)
            refuse("GraphicsMapping", "the mapping has ended", sys::error_not_mapped);
        return {context(), this};
    }

    /// Only the stream waits for the graphics API, so a blocking copy has to wait for the stream.
    void wait_until_idle() override { stream_.synchronize(); }

    Cost cost() const noexcept override { return Cost::slow; }

private:
    void destroy() noexcept override {
        if (std::exchange(mapped_, false))
            call_or_report<&Driver::GraphicsUnmapResources>(count(), handles_.data(), stream_.native());
    }

    bool includes(const GraphicsResourceRef& resource) const noexcept {
        return std::find(handles_.begin(), handles_.end(), resource.native()) != handles_.end();
    }

    unsigned count() const noexcept { return static_cast<unsigned>(handles_.size()); }

    StreamRef stream_;
    std::vector<sys::GraphicsResource> handles_;
    std::vector<Retained<>> registrations_;
    bool mapped_ = false;
};

namespace {

/// Asks for a part of a mapped resource, explaining the mistakes that the driver has only a code for.
template <auto entry, class... Args>
void ask_for_mapped(Args... arguments) {
    const sys::Result result = try_call<entry>(arguments...);
    if (result == sys::error_not_mapped_as_pointer)
        fail(result, name_of<entry>(), "The resource is an image: ask for its array().");
    if (result == sys::error_not_mapped_as_array)
        fail(result, name_of<entry>(), "The resource is a buffer: ask for its span() or view_2d().");
    if (result == sys::error_invalid_value)
        fail(result, name_of<entry>(), "The image may have no such layer or level.");
    check(result, name_of<entry>());
}

} // namespace

GraphicsMapping::GraphicsMapping(StreamRef stream, std::span<const GraphicsResourceRef> resources) {
    const ContextGuard guard(stream);
    refuse_if_capturing(stream, "GraphicsMapping", "a mapping; map before the capture");
    auto state = make_resource<State>(stream, resources);
    state->map();
    state_ = state.release();
}

GraphicsMapping::~GraphicsMapping() {
    state_->end_scope();
    drop(state_);
}

void GraphicsMapping::unmap() {
    state_->unmap();
}

DeviceSpan<std::byte> GraphicsMapping::bytes(GraphicsResourceRef buffer) const {
    const Anchor anchor = state_->anchor_for(buffer);
    const ContextGuard guard(buffer);
    sys::Deviceptr address = 0;
    std::size_t size = 0;
    ask_for_mapped<&Driver::GraphicsResourceGetMappedPointer_v2>(&address, &size, buffer.native());
    return DeviceSpan<std::byte>(
        foreign_region(MemoryKind::device, as_pointer(address), make_layout(1, {size, 1}), anchor));
}

ArrayPart GraphicsMapping::array_part(GraphicsResourceRef image, const Subresource& part,
                                      std::size_t element_size) const {
    const Anchor anchor = state_->anchor_for(image);
    const ContextGuard guard(image);
    sys::Array array = nullptr;
    ask_for_mapped<&Driver::GraphicsSubResourceGetMappedArray>(&array, image.native(),
                                                               narrow<unsigned>(part.layer, "array", "the layer"),
                                                               narrow<unsigned>(part.level, "array", "the level"));
    return borrow_array(anchor, array, element_size);
}

Mipmap GraphicsMapping::mipmap(GraphicsResourceRef image, std::size_t level_count, std::size_t element_size) const {
    const Anchor anchor = state_->anchor_for(image);
    const ContextGuard guard(image);
    sys::MipmappedArray array = nullptr;
    ask_for_mapped<&Driver::GraphicsResourceGetMappedMipmappedArray>(&array, image.native());
    return borrow_mipmap(anchor, array, level_count, element_size);
}

} // namespace latecu
