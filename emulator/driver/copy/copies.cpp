// Every copy is one between two boxes of rows and slices.
#include "emulator/driver/copy/copies.hpp"
#include "emulator/driver/copy/rows.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/texture/arrays.hpp"

#include <cstring>

namespace latecu::emulator {
namespace {

struct Extent {
    bool empty() const { return width == 0 || height == 0 || depth == 0; }

    std::size_t width, height = 1, depth = 1;
};

// One end of a copy, as the caller gave it.
struct End {
    sys::Memorytype type;
    const void* host = nullptr;
    sys::Deviceptr device = 0;
    sys::Array array = nullptr;
    std::size_t x = 0, y = 0, z = 0;
    std::size_t pitch = 0, height = 0;
};

End on_host(const void* pointer) {
    return {.type = sys::memorytype_host, .host = pointer};
}

End on_device(sys::Deviceptr address) {
    return {.type = sys::memorytype_device, .device = address};
}

End anywhere(sys::Deviceptr address) {
    return {.type = sys::memorytype_unified, .device = address};
}

End in_array(sys::Array array, std::size_t offset) {
    return {.type = sys::memorytype_array, .array = array, .x = offset};
}

// One end of a copy, checked.
struct Box {
    bool is_pageable() const { return !owner; }

    std::byte* data;
    std::size_t pitch, slice_pitch;
    std::shared_ptr<Resident> owner;
    bool on_host;
    WriteRecord* written = nullptr;
};

Box array_box(const End& end, Extent extent) {
    const auto array = get<Array>(end.array);
    const Shape& shape = array->shape;
    const std::size_t element = element_size(shape.Format, shape.NumChannels), pitch = shape.row_bytes();
    require(end.x % element == 0 && extent.width % element == 0, "the copy splits an element of the array");
    require(plus(end.x, extent.width) <= pitch && plus(end.y, extent.height) <= shape.rows() &&
                plus(end.z, extent.depth) <= shape.slices(),
            "the copy overruns the array");
    const std::size_t slice_pitch = pitch * shape.rows();
    return {array->storage.get() + end.z * slice_pitch + end.y * pitch + end.x, pitch, slice_pitch, array, false};
}

Box linear_box(const End& end, Extent extent) {
    const bool has_slices = extent.depth > 1 || end.z > 0;
    if (has_slices || extent.height > 1 || end.y > 0)
        require(end.pitch >= plus(end.x, extent.width), "a row does not fit in its pitch");
    if (has_slices)
        require(end.height >= plus(end.y, extent.height), "the rows do not fit in a slice");
    const std::size_t slice_pitch = has_slices ? times(end.pitch, end.height) : 0;
    const auto offset = [&](std::size_t x, std::size_t y, std::size_t z) {
        return plus(plus(times(z, slice_pitch), times(y, end.pitch)), x);
    };
    const std::size_t first = offset(end.x, end.y, end.z);
    const std::size_t size = plus(first, offset(extent.width, extent.height - 1, extent.depth - 1));
    const Range range = end.type == sys::memorytype_host     ? host_range(end.host, size)
                        : end.type == sys::memorytype_device ? device_range(end.device, size)
                                                             : unified_range(end.device, size);
    return {range.data + first, end.pitch, slice_pitch, range.allocation, range.on_host(), range.written()};
}

Box box(const End& end, Extent extent) {
    require(end.type >= sys::memorytype_host && end.type <= sys::memorytype_unified, "unknown memory type");
    return end.type == sys::memorytype_array ? array_box(end, extent) : linear_box(end, extent);
}

void move_bytes(const Box& from, const Box& to, Extent extent) {
    for (const Box* end : {&from, &to})
        if (end->owner)
            end->owner->require_usable();
    const std::size_t rows = extent.height * extent.depth;
    const auto start = [&](const Box& end, std::size_t row) {
        return end.data + row / extent.height * end.slice_pitch + row % extent.height * end.pitch;
    };
    const auto move = [&](std::size_t row, std::size_t offset, std::size_t size) {
        std::byte* const place = start(to, row) + offset;
        std::memmove(place, start(from, row) + offset, size);
        if (to.written)
            to.written->mark(place, size);
    };
    const std::span read(from.data, start(from, rows - 1) + extent.width);
    const std::span written(to.data, start(to, rows - 1) + extent.width);
    if (read.data() >= written.data() + written.size() || written.data() >= read.data() + read.size())
        return for_each_row(extent.width, rows, {read, written}, std::ref(move));
    for (std::size_t row = 0; row < rows; ++row) // Parts that overlap would spoil each other.
        move(row, 0, extent.width);
}

// Where managed memory cannot be shared with the host, a node has to say which side it is to be on.
void require_placed(const End& end) {
    const auto allocation = end.type == sys::memorytype_unified ? find_allocation(end.device) : nullptr;
    if (!allocation || allocation->kind != Allocation::managed)
        return;
    for (int ordinal = 0; ordinal < device_count(); ++ordinal)
        require(device(ordinal).attribute(sys::device_attribute_concurrent_managed_access) != 0,
                "a copy node cannot take managed memory as unified while a device lacks concurrent managed access");
}

// A pageable source, kept until its stream gets to the copy. Beyond this much, the caller waits instead.
constexpr std::size_t most_staged_bytes = 16 << 20;

struct Staging {
    Staging(Stream& owner, std::size_t size) : stream(share(owner)), storage(make_storage(size)), bytes(size) {
        stream->staged_bytes += bytes;
    }
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    ~Staging() { stream->staged_bytes -= bytes; }

    std::shared_ptr<Stream> stream;
    std::shared_ptr<std::byte> storage;
    std::size_t bytes;
};

Work copy_work(const Box& from, const Box& to, Extent extent, const std::shared_ptr<Staging>& staging = {}) {
    return {.type = sys::graph_node_type_memcpy,
            .label = "copy of " + std::to_string(extent.width * extent.height * extent.depth) + " bytes",
            .run = [from, to, extent, staging] { move_bytes(from, to, extent); }};
}

// It is the memory types as they were given that count, wherever the memory is.
Work node_work(const End& source, const End& destination, Extent extent) {
    const Box from = box(source, extent), to = box(destination, extent);
    Work work = copy_work(from, to, extent);
    work.fixed = {static_cast<std::uint64_t>(source.type), static_cast<std::uint64_t>(destination.type)};
    if (extent.height > 1 || extent.depth > 1)
        work.fixed.insert(work.fixed.end(),
                          {extent.width, extent.height, extent.depth, address_of(from.data), from.pitch,
                           from.slice_pitch, address_of(to.data), to.pitch, to.slice_pitch});
    return work;
}

enum class Form { blocking, asynchronous };

// The driver's rules for when a copy has to be over, or its source read, by the time that the call returns.
void copy(const End& source, const End& destination, Extent extent, Form form = Form::blocking,
          sys::Stream where = nullptr) {
    const auto stream = get_stream(where);
    if (extent.empty())
        return;
    if (stream->capture && form == Form::asynchronous)
        return submit(*stream, node_work(source, destination, extent));
    const Box from = box(source, extent), to = box(destination, extent);
    if (form == Form::blocking && stream->capture)
        forbid_during_capture(*stream);

    if (form == Form::blocking ? from.on_host || to.on_host : to.is_pageable() || (from.on_host && to.on_host))
        return wait_for({enqueue(*stream, copy_work(from, to, extent))});
    if (!from.is_pageable())
        return submit(*stream, copy_work(from, to, extent));
    const std::size_t bytes = extent.width * extent.height * extent.depth;
    if (personality().takes_shortcuts() &&
        (are_reached(predecessors(*stream)) || stream->staged_bytes + bytes > most_staged_bytes))
        return wait_for({enqueue(*stream, copy_work(from, to, extent))});
    const auto staging = std::make_shared<Staging>(*stream, bytes);
    const Box staged{staging->storage.get(), extent.width, extent.width * extent.height, nullptr, true};
    move_bytes(from, staged, extent);
    submit(*stream, copy_work(staged, to, extent, staging));
}

void copy_async(const End& source, const End& destination, std::size_t size, sys::Stream stream) {
    copy(source, destination, {size}, Form::asynchronous, stream);
}

struct Request {
    End from, to;
    Extent extent;
};

template <class Descriptor>
Request read_request(const Descriptor& d) {
    Request request{{d.srcMemoryType, d.srcHost, d.srcDevice, d.srcArray, d.srcXInBytes, d.srcY, 0, d.srcPitch},
                    {d.dstMemoryType, d.dstHost, d.dstDevice, d.dstArray, d.dstXInBytes, d.dstY, 0, d.dstPitch},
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

template <class Descriptor>
void copy_described(const Descriptor* descriptor, Form form, sys::Stream stream) {
    const auto [from, to, extent] = read_request(need(descriptor));
    const std::size_t most = get_stream(stream)->context->device->limit(sys::device_attribute_max_pitch);
    require((extent.height <= 1 && extent.depth <= 1) || (from.pitch <= most && to.pitch <= most),
            "a pitch is larger than the device allows");
    copy(from, to, extent, form, stream);
}

template <class Descriptor>
void copy_blocking(const Descriptor* descriptor) {
    copy_described(descriptor, Form::blocking, nullptr);
}

template <class Descriptor>
void copy_on_stream(const Descriptor* descriptor, sys::Stream stream) {
    copy_described(descriptor, Form::asynchronous, stream);
}

void copy_peer(sys::Deviceptr to, sys::Context to_context, sys::Deviceptr from, sys::Context from_context,
               std::size_t size, sys::Stream stream) {
    get_context(to_context);
    get_context(from_context);
    copy_async(on_device(from), on_device(to), size, stream);
}

void model_linear_copies(Model& cu) {
    using sys::Deviceptr;
    cu.Memcpy = [](Deviceptr to, Deviceptr from, std::size_t size) { copy(anywhere(from), anywhere(to), {size}); };
    cu.MemcpyHtoD_v2 = [](Deviceptr to, const void* from, std::size_t size) {
        copy(on_host(from), on_device(to), {size});
    };
    cu.MemcpyDtoH_v2 = [](void* to, Deviceptr from, std::size_t size) {
        const auto stream = get_stream(nullptr);
        copy(on_device(from), on_host(to), {size});
        wait_for(tails(*stream)); // The destination may be managed.
    };
    cu.MemcpyDtoD_v2 = [](Deviceptr to, Deviceptr from, std::size_t size) {
        copy(on_device(from), on_device(to), {size});
    };
    cu.MemcpyAsync = [](Deviceptr to, Deviceptr from, std::size_t size, sys::Stream stream) {
        copy_async(anywhere(from), anywhere(to), size, stream);
    };
    cu.MemcpyHtoDAsync_v2 = [](Deviceptr to, const void* from, std::size_t size, sys::Stream stream) {
        copy_async(on_host(from), on_device(to), size, stream);
    };
    cu.MemcpyDtoHAsync_v2 = [](void* to, Deviceptr from, std::size_t size, sys::Stream stream) {
        copy_async(on_device(from), on_host(to), size, stream);
    };
    cu.MemcpyDtoDAsync_v2 = [](Deviceptr to, Deviceptr from, std::size_t size, sys::Stream stream) {
        copy_async(on_device(from), on_device(to), size, stream);
    };
    cu.MemcpyPeerAsync = copy_peer;
    cu.MemcpyPeer = [](Deviceptr to, sys::Context to_context, Deviceptr from, sys::Context from_context,
                       std::size_t size) {
        // It is ordered with the work of both contexts, in both directions.
        finish(tails(*get_context(from_context)));
        finish(tails(*get_context(to_context)));
        copy_peer(to, to_context, from, from_context, size, nullptr);
        wait_for(tails(*get_stream(nullptr)));
    };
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
        copy_async(on_host(from), in_array(to, offset), size, stream);
    };
    cu.MemcpyAtoHAsync_v2 = [](void* to, Array from, size_t offset, size_t size, sys::Stream stream) {
        copy_async(in_array(from, offset), on_host(to), size, stream);
    };
}

} // namespace

Work copy_work(const sys::Memcpy3d& copy) {
    const auto [from, to, extent] = read_request(copy);
    require(!extent.empty(), "the copy is empty");
    require_placed(from);
    require_placed(to);
    return node_work(from, to, extent);
}

void model_copies(Model& cu) {
    model_linear_copies(cu);
    model_array_copies(cu);

    cu.Memcpy2D_v2 = cu.Memcpy2DUnaligned_v2 = copy_blocking;
    cu.Memcpy3D_v2 = copy_blocking;
    cu.Memcpy3DPeer = copy_blocking;
    cu.Memcpy2DAsync_v2 = copy_on_stream;
    cu.Memcpy3DAsync_v2 = copy_on_stream;
    cu.Memcpy3DPeerAsync = copy_on_stream;
}

} // namespace latecu::emulator
