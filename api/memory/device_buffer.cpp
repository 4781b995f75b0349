#include <latecu/device_buffer.hpp>

#include "api/core/capture.hpp"
#include "api/core/region.hpp"
#include "api/memory/allocation.hpp"
#include "api/memory/memory_pool.hpp"
#include "api/stream/home_stream.hpp"

namespace latecu::detail {
namespace {

/// Memory that is freed in its stream's order: by the pool, or where there is none, after waiting for the stream.
class StreamAllocation final : public Resource {
public:
    explicit StreamAllocation(StreamRef stream) noexcept : Resource(Access::anchor(stream)), stream_(stream) {}

    void allocate_from(sys::MemoryPool pool, Shared<> pool_resource, std::size_t bytes) {
        pool_ = std::move(pool_resource);
        pooled_ = true;
        sys::Result result = try_call<&Driver::MemAllocFromPoolAsync>(&handle, bytes, pool, stream_.native());
        if (result == sys::error_out_of_memory) {
            // Buffers that died earlier on this stream return their memory only when it gets that far.
            stream_.get().synchronize();
            reclaim_memory(stream_.get().context());
            result = try_call<&Driver::MemAllocFromPoolAsync>(&handle, bytes, pool, stream_.native());
        }
        if (result != sys::success)
            fail_allocation(result, name_of<&Driver::MemAllocFromPoolAsync>(), bytes);
    }

    void disown() noexcept override { handle = 0; }
    bool is_stream_ordered() const noexcept override { return true; }

    void wait_until_idle() override { stream_.get().synchronize(); }

    sys::Deviceptr handle = 0;

private:
    /// Freeing on a stream that another thread is capturing would become part of that graph.
    bool can_destroy_now() noexcept override { return !stream_.is_in_capture(); }

    void destroy() noexcept override {
        if (handle == 0)
            return;
        if (pooled_)
            return call_or_report<&Driver::MemFreeAsync>(handle, stream_.native());
        call_or_report<&Driver::StreamSynchronize>(stream_.native());
        call_or_report<&Driver::MemFree_v2>(handle);
    }

    HomeStream stream_;
    Shared<> pool_;
    bool pooled_ = false;
};

} // namespace

Region allocate_device(ContextRef context, const Layout& layout) {
    const ContextGuard guard(context);
    auto memory = make_resource<PlainAllocation>(Access::anchor(context));
    if (const std::size_t bytes = span_bytes(layout); bytes != 0)
        allocate<&Driver::MemAlloc_v2>(context, bytes, &memory->handle, bytes);
    return into_region(std::move(memory), MemoryKind::device, layout);
}

Region allocate_device(StreamRef stream, const Layout& layout, const MemoryPoolBase* pool) {
    if (pool != nullptr)
        require_usable(*pool);
    const ContextGuard guard(stream);
    refuse_if_capturing(stream, "DeviceBuffer", "an allocation; make the buffer before the capture");
    auto memory = make_resource<StreamAllocation>(stream);
    const std::size_t bytes = span_bytes(layout);
    if (bytes == 0)
        return into_region(std::move(memory), MemoryKind::device, layout);

    if (pool != nullptr) {
        memory->allocate_from(pool->native(), Shared<>::retain(Access::anchor(*pool).resource), bytes);
    } else if (const Device device = stream.context().device(); device.supports(Feature::memory_pools)) {
        auto shared = shared_pool(device);
        const sys::MemoryPool handle = shared->handle;
        memory->allocate_from(handle, std::move(shared), bytes);
    } else {
        allocate<&Driver::MemAlloc_v2>(stream.context(), bytes, &memory->handle, bytes);
    }
    return into_region(std::move(memory), MemoryKind::device, layout);
}

} // namespace latecu::detail
