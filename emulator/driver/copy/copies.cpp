// The copy functions, and when each of them returns.
#include "emulator/driver/copy/copies.hpp"
#include "emulator/driver/core/model.hpp"

namespace latecu::emulator {
namespace {

CopyOperand on_host(const void* pointer) {
    return {.type = sys::memorytype_host, .address = address_of(pointer)};
}

CopyOperand on_device(sys::Deviceptr address) {
    return {.type = sys::memorytype_device, .address = address};
}

CopyOperand anywhere(sys::Deviceptr address) {
    return {.type = sys::memorytype_unified, .address = address};
}

CopyOperand in_array(sys::Array array, std::size_t offset) {
    return {.type = sys::memorytype_array, .array = array, .x = offset};
}

// Where managed memory cannot be shared with the host, a node has to say which side it is to be on.
void require_explicit_side(const CopyOperand& end) {
    const auto allocation = end.type == sys::memorytype_unified ? find_allocation(end.address) : nullptr;
    if (!allocation || allocation->kind != Allocation::managed)
        return;
    for (int ordinal = 0; ordinal < device_count(); ++ordinal)
        require(device(ordinal).attribute(sys::device_attribute_concurrent_managed_access) != 0,
                "a copy node cannot take managed memory as unified while a device lacks concurrent managed access");
}

// A pageable source, kept until its stream gets to the copy. Beyond this much, the caller waits instead.
constexpr std::size_t max_staged_bytes = 16 << 20;

struct StagingBuffer {
    StagingBuffer(Stream& owner, std::size_t size) : stream(share(owner)), storage(make_storage(size)), bytes(size) {
        stream->staged_bytes += bytes;
    }
    StagingBuffer(const StagingBuffer&) = delete;
    StagingBuffer& operator=(const StagingBuffer&) = delete;
    ~StagingBuffer() { stream->staged_bytes -= bytes; }

    std::shared_ptr<Stream> stream;
    std::shared_ptr<std::byte> storage;
    std::size_t bytes;
};

Work stream_work(const CheckedCopy& copy, const std::shared_ptr<StagingBuffer>& staging = {}) {
    return {.type = sys::graph_node_type_memcpy,
            .label = "copy of " + std::to_string(copy.extent.bytes()) + " bytes",
            .run = [copy, staging] { move_bytes(copy); }};
}

sys::Memcpy3d as_descriptor(const CopyRequest& request) {
    const auto& [from, to, extent] = request;
    const auto host = [](const CopyOperand& end) {
        return pointer_to(end.type == sys::memorytype_host ? end.address : 0);
    };
    const auto device = [](const CopyOperand& end) { return end.type == sys::memorytype_host ? 0 : end.address; };
    return {.srcXInBytes = from.x,
            .srcY = from.y,
            .srcZ = from.z,
            .srcMemoryType = from.type,
            .srcHost = host(from),
            .srcDevice = device(from),
            .srcArray = from.array,
            .srcPitch = from.pitch,
            .srcHeight = from.height,
            .dstXInBytes = to.x,
            .dstY = to.y,
            .dstZ = to.z,
            .dstMemoryType = to.type,
            .dstHost = host(to),
            .dstDevice = device(to),
            .dstArray = to.array,
            .dstPitch = to.pitch,
            .dstHeight = to.height,
            .WidthInBytes = extent.width,
            .Height = extent.height,
            .Depth = extent.depth};
}

// For an update it is the memory types as they were given that count, wherever the memory is.
Work node_work(const CopyRequest& request) {
    const CheckedCopy copy = check_copy(request);
    Work work = stream_work(copy);
    work.run = [copy] { move_bytes(remapped(copy)); };
    work.params = std::make_shared<NodeParams>(as_descriptor(request));
    work.fixed = {static_cast<std::uint64_t>(request.from.type), static_cast<std::uint64_t>(request.to.type)};
    if (const auto& [from, to, extent] = copy; extent.height > 1 || extent.depth > 1)
        work.fixed.insert(work.fixed.end(),
                          {extent.width, extent.height, extent.depth, address_of(from.data), from.pitch,
                           from.slice_pitch, address_of(to.data), to.pitch, to.slice_pitch});
    return work;
}

void run_now(Stream& stream, const CheckedCopy& copy) {
    wait_for({enqueue(stream, stream_work(copy))});
}

// Reads the source now, and writes the destination in the stream's order.
void stage(Stream& stream, const CheckedCopy& copy) {
    const Extent extent = copy.extent;
    if (personality().is_lenient() &&
        (are_reached(predecessors(stream)) || stream.staged_bytes + extent.bytes() > max_staged_bytes) &&
        !copy.from.allocation)
        return run_now(stream, copy);
    const auto staging = std::make_shared<StagingBuffer>(stream, extent.bytes());
    const Box staged{staging->storage.get(), extent.width, extent.width * extent.height, nullptr, nullptr};
    move_bytes({copy.from, staged, extent});
    submit(stream, stream_work({staged, copy.to, extent}, staging));
}

// Even a blocking copy returns early if it stays within device memory.
void copy(const CopyOperand& source, const CopyOperand& destination, Extent extent) {
    const auto stream = get_stream(nullptr);
    if (extent.empty())
        return;
    const CheckedCopy checked = check_copy({source, destination, extent});
    forbid_on_captured(*stream);
    const auto blocks = [&](const Box& end) {
        return end.is_pageable() || blocks_caller(*stream->context, end.allocation.get());
    };
    if (blocks(checked.from) || blocks(checked.to))
        run_now(*stream, checked);
    else
        submit(*stream, stream_work(checked));
}

// An asynchronous copy waits if the host has to make it: into pageable memory, between two pieces of host memory, or
// with managed memory that the caller has given as the host's.
void copy_async(const CopyOperand& source, const CopyOperand& destination, Extent extent, sys::Stream where) {
    const auto stream = get_stream(where);
    if (extent.empty())
        return;
    if (stream->capture)
        return submit(*stream, node_work({source, destination, extent}));
    const CheckedCopy checked = check_copy({source, destination, extent});
    const Box &from = checked.from, &to = checked.to;
    if (to.is_pageable() || (from.on_host() && to.on_host()) ||
        (source.type == sys::memorytype_host && from.is(Allocation::managed)) ||
        (destination.type == sys::memorytype_host && to.is(Allocation::managed)))
        run_now(*stream, checked);
    else if (from.is_pageable())
        stage(*stream, checked);
    else
        submit(*stream, stream_work(checked));
}

template <class Descriptor>
CopyRequest read_request(const Descriptor& d) {
    const auto address = [](sys::Memorytype type, const void* host, sys::Deviceptr on_device) {
        return type == sys::memorytype_host ? address_of(host) : on_device;
    };
    CopyRequest request{{d.srcMemoryType, address(d.srcMemoryType, d.srcHost, d.srcDevice), d.srcArray, d.srcXInBytes,
                         d.srcY, 0, d.srcPitch},
                        {d.dstMemoryType, address(d.dstMemoryType, d.dstHost, d.dstDevice), d.dstArray, d.dstXInBytes,
                         d.dstY, 0, d.dstPitch},
                        {d.WidthInBytes, d.Height}};
    if constexpr (!std::is_same_v<Descriptor, sys::Memcpy2d>) {
        require(d.srcLOD == 0 && d.dstLOD == 0, "the levels of detail must be 0");
        request.from.z = d.srcZ;
        request.from.height = d.srcHeight;
        request.to.z = d.dstZ;
        request.to.height = d.dstHeight;
        request.extent.depth = d.Depth;
    }
    return request;
}

void require_pitches(const CopyRequest& request, sys::Stream stream) {
    const auto& [from, to, extent] = request;
    const std::size_t most = get_stream(stream)->context->device->limit(sys::device_attribute_max_pitch);
    require((extent.height <= 1 && extent.depth <= 1) || (from.pitch <= most && to.pitch <= most),
            "a pitch is larger than the device allows");
}

template <class Descriptor>
void copy_blocking(const Descriptor* descriptor) {
    const CopyRequest request = read_request(required(descriptor));
    require_pitches(request, nullptr);
    copy(request.from, request.to, request.extent);
}

template <class Descriptor>
void copy_on_stream(const Descriptor* descriptor, sys::Stream stream) {
    const CopyRequest request = read_request(required(descriptor));
    require_pitches(request, stream);
    if constexpr (std::is_same_v<Descriptor, sys::Memcpy3dPeer>)
        forbid_on_captured(*get_stream(stream));
    copy_async(request.from, request.to, request.extent, stream);
}

void copy_peer(sys::Deviceptr to, sys::Context to_context, sys::Deviceptr from, sys::Context from_context,
               std::size_t size) {
    const auto stream = get_stream(nullptr);
    const auto source = get_context(from_context), destination = get_context(to_context);
    if (source == stream->context && destination == stream->context)
        return copy(on_device(from), on_device(to), {size});
    // Between contexts it is ordered with the work of both, in both directions.
    finish(tails(*source));
    finish(tails(*destination));
    copy(on_device(from), on_device(to), {size});
    wait_for(tails(*stream));
}

void copy_peer_async(sys::Deviceptr to, sys::Context to_context, sys::Deviceptr from, sys::Context from_context,
                     std::size_t size, sys::Stream stream) {
    get_context(to_context);
    get_context(from_context);
    forbid_on_captured(*get_stream(stream));
    copy_async(on_device(from), on_device(to), {size}, stream);
}

void model_linear_copies(Model& cu) {
    using sys::Deviceptr;
    cu.Memcpy = [](Deviceptr to, Deviceptr from, std::size_t size) { copy(anywhere(from), anywhere(to), {size}); };
    cu.MemcpyHtoD_v2 = [](Deviceptr to, const void* from, std::size_t size) {
        copy(on_host(from), on_device(to), {size});
    };
    cu.MemcpyDtoH_v2 = [](void* to, Deviceptr from, std::size_t size) { copy(on_device(from), on_host(to), {size}); };
    cu.MemcpyDtoD_v2 = [](Deviceptr to, Deviceptr from, std::size_t size) {
        copy(on_device(from), on_device(to), {size});
    };
    cu.MemcpyAsync = [](Deviceptr to, Deviceptr from, std::size_t size, sys::Stream stream) {
        copy_async(anywhere(from), anywhere(to), {size}, stream);
    };
    cu.MemcpyHtoDAsync_v2 = [](Deviceptr to, const void* from, std::size_t size, sys::Stream stream) {
        copy_async(on_host(from), on_device(to), {size}, stream);
    };
    cu.MemcpyDtoHAsync_v2 = [](void* to, Deviceptr from, std::size_t size, sys::Stream stream) {
        copy_async(on_device(from), on_host(to), {size}, stream);
    };
    cu.MemcpyDtoDAsync_v2 = [](Deviceptr to, Deviceptr from, std::size_t size, sys::Stream stream) {
        copy_async(on_device(from), on_device(to), {size}, stream);
    };
    cu.MemcpyPeer = copy_peer;
    cu.MemcpyPeerAsync = copy_peer_async;
}

void model_array_copies(Model& cu) {
    using sys::Array, sys::Deviceptr, std::size_t;
    cu.MemcpyHtoA_v2 = [](Array to, size_t offset, const void* from, size_t size) {
        copy(on_host(from), in_array(to, offset), {size});
    };
    cu.MemcpyAtoH_v2 = [](void* to, Array from, size_t offset, size_t size) {
        copy(in_array(from, offset), on_host(to), {size});
    };
    cu.MemcpyDtoA_v2 = [](Array to, size_t offset, Deviceptr from, size_t size) {
        copy(on_device(from), in_array(to, offset), {size});
    };
    cu.MemcpyAtoD_v2 = [](Deviceptr to, Array from, size_t offset, size_t size) {
        copy(in_array(from, offset), on_device(to), {size});
    };
    cu.MemcpyAtoA_v2 = [](Array to, size_t to_offset, Array from, size_t from_offset, size_t size) {
        copy(in_array(from, from_offset), in_array(to, to_offset), {size});
    };
    cu.MemcpyHtoAAsync_v2 = [](Array to, size_t offset, const void* from, size_t size, sys::Stream stream) {
        copy_async(on_host(from), in_array(to, offset), {size}, stream);
    };
    cu.MemcpyAtoHAsync_v2 = [](void* to, Array from, size_t offset, size_t size, sys::Stream stream) {
        copy_async(in_array(from, offset), on_host(to), {size}, stream);
    };
}

} // namespace

void submit_copy(Stream& stream, const CheckedCopy& copy, bool reads_source_now) {
    if (reads_source_now)
        stage(stream, copy);
    else
        submit(stream, stream_work(copy));
}

Work copy_work(const sys::Memcpy3d& copy) {
    const CopyRequest request = read_request(copy);
    require(!request.extent.empty(), "the copy is empty");
    require_explicit_side(request.from);
    require_explicit_side(request.to);
    return node_work(request);
}

void model_copies(Model& cu) {
    model_linear_copies(cu);
    model_array_copies(cu);
    model_copy_batches(cu);

    cu.Memcpy2D_v2 = cu.Memcpy2DUnaligned_v2 = copy_blocking;
    cu.Memcpy3D_v2 = copy_blocking;
    cu.Memcpy3DPeer = copy_blocking;
    cu.Memcpy2DAsync_v2 = copy_on_stream;
    cu.Memcpy3DAsync_v2 = copy_on_stream;
    cu.Memcpy3DPeerAsync = copy_on_stream;
}

} // namespace latecu::emulator
