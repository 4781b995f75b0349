// Device memory with padded rows, for 2D and 3D buffers.
#include <latecu/pitched_buffer.hpp>

#include "api/core/region.hpp"
#include "api/memory/allocation.hpp"

#include <latecu/device_buffer.hpp>

namespace latecu::detail {

Region allocate_pitched(ContextRef context, const Layout& packed, Padding padding) {
    if (padding == Padding::none || packed.count() == 0)
        return allocate_device(context, packed);

    // The driver wants the widest access that kernels will make, and takes only 4, 8 or 16.
    const unsigned widest_access = packed.element_size > 8 ? 16 : packed.element_size > 4 ? 8 : 4;
    const ContextGuard guard(context);
    auto memory = make_resource<PlainAllocation>(Access::anchor(context));
    std::size_t pitch = 0;
    allocate<&Driver::MemAllocPitch_v2>(context, span_bytes(packed), &memory->handle, &pitch, packed.row_bytes(),
                                        packed.extent.height * packed.extent.depth, widest_access);
    const Layout padded = make_layout(packed.element_size, packed.extent, {.row = pitch});
    return into_region(std::move(memory), MemoryKind::device, padded);
}

} // namespace latecu::detail
