// OpenGL, EGL and VDPAU, in a process that has none of their objects. Their headers need not be installed, so the
// functions are declared here, with plain types of the same sizes.
#include "question.hpp"
#include "scene.hpp"

namespace differential {

struct EglFrame {
    void* words[35];
};
using Resource = cudaGraphicsResource_t;

extern "C" {
cudaError_t cudaGLGetDevices(unsigned* count, int* devices, unsigned room, int which);
cudaError_t cudaGLSetGLDevice(int device);
cudaError_t cudaGLRegisterBufferObject(unsigned buffer);
cudaError_t cudaGLUnregisterBufferObject(unsigned buffer);
cudaError_t cudaGLSetBufferObjectMapFlags(unsigned buffer, unsigned flags);
cudaError_t cudaGLMapBufferObject(void** address, unsigned buffer);
cudaError_t cudaGLMapBufferObjectAsync(void** address, unsigned buffer, cudaStream_t stream);
cudaError_t cudaGLUnmapBufferObject(unsigned buffer);
cudaError_t cudaGLUnmapBufferObjectAsync(unsigned buffer, cudaStream_t stream);
cudaError_t cudaGraphicsGLRegisterBuffer(Resource* resource, unsigned buffer, unsigned flags);
cudaError_t cudaGraphicsGLRegisterImage(Resource* resource, unsigned image, unsigned target, unsigned flags);

cudaError_t cudaGraphicsEGLRegisterImage(Resource* resource, void* image, unsigned flags);
cudaError_t cudaGraphicsResourceGetMappedEglFrame(EglFrame* frame, Resource resource, unsigned index, unsigned level);
cudaError_t cudaEventCreateFromEGLSync(cudaEvent_t* event, void* sync, unsigned flags);
cudaError_t cudaEGLStreamConsumerConnect(void** connection, void* frames);
cudaError_t cudaEGLStreamConsumerConnectWithFlags(void** connection, void* frames, unsigned flags);
cudaError_t cudaEGLStreamConsumerDisconnect(void** connection);
cudaError_t cudaEGLStreamConsumerAcquireFrame(void** connection, Resource* frame, cudaStream_t* stream, unsigned wait);
cudaError_t cudaEGLStreamConsumerReleaseFrame(void** connection, Resource frame, cudaStream_t* stream);
cudaError_t cudaEGLStreamProducerConnect(void** connection, void* frames, int width, int height);
cudaError_t cudaEGLStreamProducerDisconnect(void** connection);
cudaError_t cudaEGLStreamProducerPresentFrame(void** connection, EglFrame frame, cudaStream_t* stream);
cudaError_t cudaEGLStreamProducerReturnFrame(void** connection, EglFrame* frame, cudaStream_t* stream);

cudaError_t cudaVDPAUGetDevice(int* device, unsigned vdpau_device, void* get_function);
cudaError_t cudaVDPAUSetVDPAUDevice(int device, unsigned vdpau_device, void* get_function);
cudaError_t cudaGraphicsVDPAURegisterVideoSurface(Resource* resource, unsigned surface, unsigned flags);
cudaError_t cudaGraphicsVDPAURegisterOutputSurface(Resource* resource, unsigned surface, unsigned flags);
}

// These calls have a bad argument as they are, so each is made once.
#define ASK_ONCE(function, ...) questions.add(#function, [](Answer& answer) { answer << function(__VA_ARGS__); })

void add_graphics_questions(Questions& questions) {
    static constexpr int all_devices = 1;
    static constexpr unsigned texture_2d = 0x0DE1;
    ASK_ONCE(cudaGLSetGLDevice, 0);
    ASK_ONCE(cudaGLGetDevices, unread, unread, 1, all_devices);
    ASK_ONCE(cudaGLRegisterBufferObject, 1);
    ASK_ONCE(cudaGLUnregisterBufferObject, 1);
    ASK_ONCE(cudaGLSetBufferObjectMapFlags, 1, 0);
    ASK_ONCE(cudaGLMapBufferObject, unread, 1);
    ASK_ONCE(cudaGLMapBufferObjectAsync, unread, 1, stream());
    ASK_ONCE(cudaGLUnmapBufferObject, 1);
    ASK_ONCE(cudaGLUnmapBufferObjectAsync, 1, stream());
    ASK_ONCE(cudaGraphicsGLRegisterBuffer, unread, 1, 0);
    ASK_ONCE(cudaGraphicsGLRegisterImage, unread, 1, texture_2d, 0);

    ASK_ONCE(cudaGraphicsEGLRegisterImage, unread, nullptr, 0);
    ASK_ONCE(cudaGraphicsResourceGetMappedEglFrame, unread, nullptr, 0, 0);
    ASK_ONCE(cudaEventCreateFromEGLSync, unread, nullptr, 0);
    ASK_ONCE(cudaEGLStreamConsumerConnect, unread, nullptr);
    ASK_ONCE(cudaEGLStreamConsumerConnectWithFlags, unread, nullptr, 0);
    ASK_ONCE(cudaEGLStreamConsumerDisconnect, unread);
    ASK_ONCE(cudaEGLStreamConsumerAcquireFrame, unread, unread, unread, 0);
    ASK_ONCE(cudaEGLStreamConsumerReleaseFrame, unread, nullptr, unread);
    ASK_ONCE(cudaEGLStreamProducerConnect, unread, nullptr, 8, 8);
    ASK_ONCE(cudaEGLStreamProducerDisconnect, unread);
    ASK_ONCE(cudaEGLStreamProducerPresentFrame, unread, EglFrame{}, unread);
    ASK_ONCE(cudaEGLStreamProducerReturnFrame, unread, unread, unread);

    ASK_ONCE(cudaVDPAUGetDevice, unread, 0, nullptr);
    ASK_ONCE(cudaGraphicsVDPAURegisterVideoSurface, unread, 1, 0);
    ASK_ONCE(cudaGraphicsVDPAURegisterOutputSurface, unread, 1, 0);
    ASK_ONCE(cudaVDPAUSetVDPAUDevice, 0, 0, nullptr);
}

} // namespace differential
