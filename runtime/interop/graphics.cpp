// OpenGL's older functions, and EGL's frames.
#include "runtime/memory/channels.hpp"

namespace latecu::runtime {
namespace {

/// The driver describes only a frame's first plane. The sizes of others follow from each of over a hundred colour
/// formats, which latecu does not know.
void require_one_plane(unsigned planes) {
    require(planes == 1, cudaErrorNotSupported);
}

cudaEglFrame from_driver(const sys::EglFrame& frame) {
    require_one_plane(frame.planeCount);
    cudaEglFrame converted{.planeCount = 1,
                           .frameType = twin<cudaEglFrameType>(frame.frameType),
                           .eglColorFormat = twin<cudaEglColorFormat>(frame.eglColorFormat)};
    const cudaChannelFormatDesc channels = TexelFormat::of(frame.cuFormat, frame.numChannels).description();
    converted.planeDesc[0] = {frame.width, frame.height, frame.depth, frame.pitch, frame.numChannels, channels};
    if (converted.frameType == cudaEglFrameTypeArray)
        converted.frame.pArray[0] = twin<cudaArray_t>(frame.frame.pArray[0]);
    else
        converted.frame.pPitch[0] = {frame.frame.pPitch[0], frame.pitch, frame.width, frame.height};
    return converted;
}

sys::EglFrame to_driver(const cudaEglFrame& frame) {
    require(frame.planeCount <= std::size(frame.planeDesc));
    const cudaEglPlaneDesc& first = frame.planeDesc[0];
    sys::EglFrame converted{.width = first.width,
                            .height = first.height,
                            .depth = first.depth,
                            .pitch = first.pitch,
                            .planeCount = frame.planeCount,
                            .numChannels = first.numChannels,
                            .frameType = twin<sys::EglFrameType>(frame.frameType),
                            .eglColorFormat = twin<sys::EglColorFormat>(frame.eglColorFormat),
                            .cuFormat = TexelFormat::of(first.channelDesc).format};
    for (unsigned plane = 0; plane < frame.planeCount; ++plane) {
        if (frame.frameType == cudaEglFrameTypeArray)
            converted.frame.pArray[plane] = twin<sys::Array>(frame.frame.pArray[plane]);
        else
            converted.frame.pPitch[plane] = frame.frame.pPitch[plane].ptr;
    }
    return converted;
}

} // namespace

void cudaGLSetGLDevice(int device) {
    cudaSetDevice(device);
}

void cudaGLMapBufferObject(void** address, GLuint buffer) {
    size_t bytes = 0;
    call(&Driver::GLMapBufferObject_v2, address, &bytes, buffer);
}

void cudaGLMapBufferObjectAsync(void** address, GLuint buffer, cudaStream_t stream) {
    size_t bytes = 0;
    call(&Driver::GLMapBufferObjectAsync_v2, address, &bytes, buffer, stream);
}

void cudaGraphicsResourceGetMappedEglFrame(cudaEglFrame* frame, cudaGraphicsResource_t resource, unsigned index,
                                           unsigned level) {
    required(frame) = from_driver(get(&Driver::GraphicsResourceGetMappedEglFrame, resource, index, level));
}

/// A desktop GPU's driver lacks this however new it is.
void cudaEventCreateFromEGLSync(cudaEvent_t* event, EGLSyncKHR sync, unsigned flags) {
    require(driver().has(&Driver::EventCreateFromEGLSync), cudaErrorNotSupported);
    call(&Driver::EventCreateFromEGLSync, event, sync, flags);
}

void cudaEGLStreamProducerPresentFrame(cudaEglStreamConnection* connection, cudaEglFrame frame, cudaStream_t* stream) {
    call(&Driver::EGLStreamProducerPresentFrame, connection, to_driver(frame), stream);
}

void cudaEGLStreamProducerReturnFrame(cudaEglStreamConnection* connection, cudaEglFrame* frame, cudaStream_t* stream) {
    require(frame != nullptr);
    sys::EglFrame returned{};
    call(&Driver::EGLStreamProducerReturnFrame, connection, &returned, stream);
    *frame = from_driver(returned);
}

} // namespace latecu::runtime
