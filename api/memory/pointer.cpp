// What the driver knows about an address.
#include <latecu/pointer.hpp>

#include "api/memory/allocation.hpp"

#include <array>

namespace latecu {

using namespace detail;

PointerInfo pointer_info(const void* pointer) {
    require_cuda();
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = 0;
    sys::Context context = nullptr;
    PointerInfo info;
    std::array attributes{sys::pointer_attribute_memory_type,      sys::pointer_attribute_is_managed,
                          sys::pointer_attribute_device_ordinal,   sys::pointer_attribute_context,
                          sys::pointer_attribute_range_start_addr, sys::pointer_attribute_range_size};
    std::array<void*, attributes.size()> answers{&type, &managed, &ordinal, &context, &info.base, &info.size_bytes};
    // The plural form answers for an unknown address, where the singular one fails.
    call<&Driver::PointerGetAttributes>(static_cast<unsigned>(attributes.size()), attributes.data(), answers.data(),
                                        device_address(pointer));
    if (type == 0)
        return {};

    info.kind = managed != 0                   ? MemoryKind::managed
                : type == sys::memorytype_host ? MemoryKind::pinned
                                               : MemoryKind::device;
    info.device = Device(ordinal);
    if (context != nullptr)
        info.context = ContextRef::from_native(context);
    return info;
}

PeerTokens peer_tokens(DeviceSpan<const void> memory) {
    const ContextGuard guard(memory);
    if (memory.empty() || is_stream_ordered(Access::region(memory)))
        refuse("peer_tokens", "only a plain allocation that is not empty has them; make the buffer on a context");
    const auto tokens = ask<sys::PointerAttributeP2pTokens, &Driver::PointerGetAttribute>(
        sys::pointer_attribute_p2p_tokens, device_address(memory.data()));
    return {tokens.p2pToken, tokens.vaSpaceToken};
}

} // namespace latecu
