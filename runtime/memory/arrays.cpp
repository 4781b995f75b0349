#include "runtime/memory/arrays.hpp"

#include "runtime/memory/channels.hpp"

namespace latecu::runtime {

sys::Array3dDescriptor array_descriptor(const cudaChannelFormatDesc& channels, cudaExtent extent, unsigned flags) {
    const TexelFormat texel = TexelFormat::of(channels);
    return {extent.width, extent.height, extent.depth, texel.format, texel.channels, flags};
}

void cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, cudaExtent extent, unsigned flags) {
    required(array) = nullptr;
    const sys::Array3dDescriptor shape = array_descriptor(required(channels), extent, flags);
    call(&Driver::Array3DCreate_v2, array, &shape);
}

void cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width, size_t height,
                     unsigned flags) {
    cudaMalloc3DArray(array, channels, {width, height, 0}, flags);
}

void cudaMallocMipmappedArray(cudaMipmappedArray_t* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                              unsigned levels, unsigned flags) {
    required(array) = nullptr;
    const sys::Array3dDescriptor shape = array_descriptor(required(channels), extent, flags);
    call(&Driver::MipmappedArrayCreate, array, &shape, levels);
}

void cudaFreeArray(cudaArray_t array) {
    if (array != nullptr)
        call(&Driver::ArrayDestroy, array);
}

void cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
    if (array != nullptr)
        call(&Driver::MipmappedArrayDestroy, array);
}

void cudaArrayGetInfo(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags, cudaArray_t array) {
    const sys::Array3dDescriptor shape = get(&Driver::Array3DGetDescriptor_v2, array);
    if (channels != nullptr)
        *channels = TexelFormat::of(shape.Format, shape.NumChannels).description();
    if (extent != nullptr)
        *extent = {shape.Width, shape.Height, shape.Depth};
    if (flags != nullptr)
        *flags = shape.Flags;
}

void cudaGetChannelDesc(cudaChannelFormatDesc* channels, cudaArray_const_t array) {
    cudaArrayGetInfo(&required(channels), nullptr, nullptr, array);
}

void cudaDeviceGetTexture1DLinearMaxWidth(size_t* texels, const cudaChannelFormatDesc* channels, int device) {
    const TexelFormat texel = TexelFormat::of(required(channels));
    call(&Driver::DeviceGetTexture1DLinearMaxWidth, texels, texel.format, texel.channels, device);
}

} // namespace latecu::runtime
