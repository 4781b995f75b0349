#include "runtime/copy/description.hpp"

#include "runtime/kernel/symbols.hpp"
#include "runtime/memory/channels.hpp"

namespace latecu::runtime {
namespace {

/// `host_kind` is the direction, besides host to host, in which a side is the host's.
bool is_on_host(cudaMemcpyKind kind, cudaMemcpyKind host_kind) {
    return kind == host_kind || kind == cudaMemcpyHostToHost;
}

sys::Memorytype memory_type(const CopySide& side, cudaMemcpyKind kind, cudaMemcpyKind host_kind) {
    return side.array != nullptr         ? sys::memorytype_array
           : is_on_host(kind, host_kind) ? sys::memorytype_host
           : kind == cudaMemcpyDefault   ? sys::memorytype_unified
                                         : sys::memorytype_device;
}

cudaMemcpyKind direction(sys::Memorytype from, sys::Memorytype to) {
    if (from == sys::memorytype_unified || to == sys::memorytype_unified)
        return cudaMemcpyDefault;
    if (from == sys::memorytype_host)
        return to == sys::memorytype_host ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
    return to == sys::memorytype_host ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

/// The elements in which a copy's extent is counted: an array's, or else bytes.
TexelFormat element_of(cudaArray_t to, cudaArray_t from) {
    if (to == nullptr && from == nullptr)
        return TexelFormat::of(sys::ad_format_unsigned_int8, 1);
    const TexelFormat element = TexelFormat::of(from != nullptr ? from : to);
    require(to == nullptr || TexelFormat::of(to).element_bytes() == element.element_bytes());
    return element;
}

void require_pitch(const CopySide& side, cudaExtent extent) {
    if (side.array != nullptr || (extent.height <= 1 && extent.depth <= 1))
        return;
    require(side.memory.pitch >= extent.width && (extent.depth <= 1 || side.memory.ysize >= extent.height),
            cudaErrorInvalidPitchValue);
}

/// Whether the direction has each array on the device.
bool suits(const CopySide& to, const CopySide& from, cudaMemcpyKind kind) {
    return (to.array == nullptr || !is_on_host(kind, cudaMemcpyDeviceToHost)) &&
           (from.array == nullptr || !is_on_host(kind, cudaMemcpyHostToDevice));
}

sys::Memcpy3d box_of(const CopySide& to, const CopySide& from, cudaExtent extent, cudaMemcpyKind kind) {
    return {.srcXInBytes = from.origin.x,
            .srcY = from.origin.y,
            .srcZ = from.origin.z,
            .srcMemoryType = memory_type(from, kind, cudaMemcpyHostToDevice),
            .srcHost = from.memory.ptr,
            .srcDevice = twin<sys::Deviceptr>(from.memory.ptr),
            .srcArray = twin<sys::Array>(from.array),
            .srcPitch = from.memory.pitch,
            .srcHeight = from.memory.ysize,
            .dstXInBytes = to.origin.x,
            .dstY = to.origin.y,
            .dstZ = to.origin.z,
            .dstMemoryType = memory_type(to, kind, cudaMemcpyDeviceToHost),
            .dstHost = to.memory.ptr,
            .dstDevice = twin<sys::Deviceptr>(to.memory.ptr),
            .dstArray = twin<sys::Array>(to.array),
            .dstPitch = to.memory.pitch,
            .dstHeight = to.memory.ysize,
            .WidthInBytes = extent.width,
            .Height = extent.height,
            .Depth = extent.depth};
}

} // namespace

void require_direction(cudaMemcpyKind kind) {
    require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
}

LinearCopy LinearCopy::to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
    void* const to = variable_address(symbol, offset, bytes);
    require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
    return {to, from, bytes, kind};
}

LinearCopy LinearCopy::from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    const void* const from = variable_address(symbol, offset, bytes);
    require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
    return {to, from, bytes, kind};
}

CopySide CopySide::in_array(cudaArray_t array, size_t x, size_t y) {
    require(array != nullptr, cudaErrorInvalidResourceHandle);
    return {.array = array, .origin = {x, y, 0}};
}

sys::Memcpy3d describe_copy(const CopySide& to, const CopySide& from, cudaExtent extent, cudaMemcpyKind kind) {
    require_direction(kind);
    require_pitch(to, extent), require_pitch(from, extent);
    require(suits(to, from, kind), cudaErrorInvalidMemcpyDirection);
    return box_of(to, from, extent, kind);
}

sys::Memcpy3d describe_copy(const LinearCopy& copy) {
    return describe_copy(CopySide::pitched(copy.to, 0), CopySide::pitched(copy.from, 0), {copy.bytes, 1, 1}, copy.kind);
}

sys::Memcpy3d describe_copy(const cudaMemcpy3DParms& copy) {
    require_direction(copy.kind);
    const TexelFormat element = element_of(copy.dstArray, copy.srcArray);
    // NVIDIA's manual has a position in linear memory count bytes. Its runtime counts the array's elements, which
    // for a compressed format are whole blocks.
    const auto side = [&](cudaArray_t array, const cudaPitchedPtr& memory, cudaPos origin) {
        require((array != nullptr) != (memory.ptr != nullptr));
        if (array != nullptr)
            origin = {element.elements(origin.x), element.elements(origin.y), origin.z};
        return CopySide{array, memory, {element.bytes_of(origin.x), origin.y, origin.z}};
    };
    const CopySide to = side(copy.dstArray, copy.dstPtr, copy.dstPos),
                   from = side(copy.srcArray, copy.srcPtr, copy.srcPos);
    const auto& [width, height, depth] = copy.extent;
    require(suits(to, from, copy.kind));
    for (const CopySide& each : {to, from})
        require_pitch(each, {width, element.elements(height), depth});
    return box_of(to, from, {element.row_bytes(width), element.elements(height), depth}, copy.kind);
}

cudaMemcpy3DParms parameters_of(const sys::Memcpy3d& copy) {
    cudaMemcpy3DParms parameters{.srcPos = {copy.srcXInBytes, copy.srcY, copy.srcZ},
                                 .dstPos = {copy.dstXInBytes, copy.dstY, copy.dstZ},
                                 .kind = direction(copy.srcMemoryType, copy.dstMemoryType)};
    const auto address = [](sys::Memorytype type, const void* host, sys::Deviceptr device) {
        return type == sys::memorytype_host ? twin<void*>(host) : twin<void*>(device);
    };
    if (copy.srcMemoryType == sys::memorytype_array)
        parameters.srcArray = twin<cudaArray_t>(copy.srcArray);
    else
        parameters.srcPtr = {address(copy.srcMemoryType, copy.srcHost, copy.srcDevice), copy.srcPitch, 0,
                             copy.srcHeight};
    if (copy.dstMemoryType == sys::memorytype_array)
        parameters.dstArray = twin<cudaArray_t>(copy.dstArray);
    else
        parameters.dstPtr = {address(copy.dstMemoryType, copy.dstHost, copy.dstDevice), copy.dstPitch, 0,
                             copy.dstHeight};

    const TexelFormat element = element_of(parameters.dstArray, parameters.srcArray);
    const size_t side = element.element_side();
    parameters.extent = {copy.WidthInBytes / element.element_bytes() * side, copy.Height * side, copy.Depth};
    const auto from_bytes = [&](cudaPos origin, cudaArray_t array) {
        const size_t scale = array != nullptr ? side : 1;
        return cudaPos{origin.x / element.element_bytes() * scale, origin.y * scale, origin.z};
    };
    parameters.srcPos = from_bytes(parameters.srcPos, parameters.srcArray);
    parameters.dstPos = from_bytes(parameters.dstPos, parameters.dstArray);
    return parameters;
}

} // namespace latecu::runtime
