// DeviceVector: a reservation that grows in place, by mapping more memory at its end.
#include <latecu/device_vector.hpp>

#include "api/core/capture.hpp"
#include "api/core/region.hpp"
#include "api/memory/allocation.hpp"
#include "api/memory/virtual/reservation.hpp"

#include <algorithm>
#include <cstdint>

namespace latecu::detail {
namespace {

/// Memory is given back only in the pieces in which it came, and each piece costs three calls.
constexpr std::size_t largest_piece = std::size_t{64} << 20;

/// A reservation that is mapped from its start, with no gaps.
class VectorMemory final : public Reservation {
public:
    VectorMemory(ContextRef context, StreamRef stream, std::size_t most)
        : Reservation(context, stream), max_size(most), context_(context) {}

    std::size_t mapped_bytes() const { return next_boundary(SIZE_MAX); }

    void grow_to(std::size_t bytes) {
        const std::size_t before = mapped_bytes();
        if (bytes <= before)
            return;
        const ContextGuard guard(context_);
        if (stream())
            refuse_if_capturing(stream(), "DeviceVector", "an allocation; reserve() before the capture");
        try {
            for (std::size_t end = before; end < bytes; end = mapped_bytes()) {
                const PhysicalMemory piece(context_, std::min(bytes - end, largest_piece));
                map(end, piece, MemoryAccess::read_write);
                for (const auto& [ordinal, access] : peers_)
                    set_access(end, piece.size_bytes(), Device(ordinal), access);
            }
        } catch (const Error& error) {
            discard_from(before);
            // The error's own figures are those of the last piece, with the earlier ones still held.
            if (error.code() == sys::error_out_of_memory)
                fail_allocation(error.code(), error.function(), bytes - before);
            throw;
        } catch (...) {
            discard_from(before);
            throw;
        }
    }

    void shrink_to(std::size_t bytes) {
        const ContextGuard guard(context_);
        const std::size_t keep = next_boundary(bytes);
        unmap(keep, mapped_bytes() - keep);
    }

    void set_peer_access(Device peer, MemoryAccess access) {
        const ContextGuard guard(context_);
        if (peer == context_.device())
            refuse("set_access", "a vector's own device can always read and write it");
        if (!peer.can_access(context_.device()))
            refuse("set_access", text("device {} cannot address the vector's device", peer.ordinal()),
                   sys::error_peer_access_unsupported);
        set_access(0, mapped_bytes(), peer, access);
        peers_[peer.ordinal()] = access;
    }

    const std::size_t max_size;

private:
    ContextRef context_;
    std::map<int, MemoryAccess> peers_; ///< By ordinal.
};

VectorMemory& memory_of(const Region& vector) {
    if (vector.anchor.resource == nullptr)
        refuse_empty("vector");
    return static_cast<VectorMemory&>(*vector.anchor.resource);
}

} // namespace

Region make_vector(ContextRef context, StreamRef stream, std::size_t element_size, std::size_t max_size) {
    const ContextGuard guard(context);
    if (max_size == 0)
        max_size = context.device().total_memory() / element_size;
    auto memory = make_resource<VectorMemory>(context, stream, max_size);
    memory->reserve(checked_product(max_size, element_size), {});
    return into_region(std::move(memory), MemoryKind::device, make_layout(element_size, {0, 1}));
}

std::size_t vector_capacity(const Region& vector) {
    const VectorMemory& memory = memory_of(vector);
    return std::min(memory.mapped_bytes() / vector.layout.element_size, memory.max_size);
}

std::size_t vector_max_size(const Region& vector) {
    return memory_of(vector).max_size;
}

Region resize_vector(const Region& vector, std::size_t count) {
    VectorMemory& memory = memory_of(vector);
    if (count > memory.max_size)
        refuse("DeviceVector", text("{} elements are more than its max_size() of {}", count, memory.max_size),
               sys::error_out_of_memory);
    Region resized = vector;
    resized.layout = make_layout(vector.layout.element_size, {count, 1});
    memory.grow_to(resized.layout.row_bytes());
    return resized;
}

Region append_to_vector(const Region& vector, const Region& source) {
    const std::size_t size = vector.layout.count();
    const std::size_t added = source.layout.count();
    const Region grown = resize_vector(vector, size + added);
    const StreamRef stream = memory_of(vector).stream();
    copy(source, part_of(grown, {size, 0}, {added, 1}), stream ? &stream : nullptr);
    return grown;
}

void shrink_vector(const Region& vector) {
    memory_of(vector).shrink_to(vector.layout.row_bytes());
}

void set_vector_access(const Region& vector, Device peer, MemoryAccess access) {
    memory_of(vector).set_peer_access(peer, access);
}

} // namespace latecu::detail
