// Choosing, setting up and resetting devices, and what one may reach of another.
#include "runtime/core/start.hpp"

#include <span>

namespace latecu::runtime {
namespace {

/// Mapping the host's memory is always on, and the driver refuses to be asked for it.
void set_primary_flags(int device, unsigned flags) {
    require((flags & ~unsigned{cudaDeviceMask}) == 0);
    call(&Driver::DevicePrimaryCtxSetFlags_v2, device, flags & ~unsigned{cudaDeviceMapHost});
}

} // namespace

void cudaGetDeviceCount(int* count) {
    required(count) = 0;
    check(start_driver());
    *count = device_count();
}

void cudaGetDevice(int* device) {
    required(device) = current_device();
}

void cudaSetDevice(int device) {
    call(&Driver::CtxSetCurrent, primary_context(device));
    set_default_device(device);
}

void cudaSetValidDevices(int* devices, int count) {
    require(count >= 0 && count <= device_count() && (devices != nullptr || count == 0));
    for (const int device : std::span(devices, count))
        require_device(device);
    set_default_device(count > 0 ? devices[0] : 0);
}

void cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
    require_device(device);
    require((flags & ~unsigned{cudaInitDeviceFlagsAreValid}) == 0);
    if (flags != 0)
        set_primary_flags(device, device_flags);
    primary_context(device);
}

void cudaSetDeviceFlags(unsigned flags) {
    set_primary_flags(current_device(), flags);
}

void cudaGetDeviceFlags(unsigned* flags) {
    required(flags) = 0;
    if (int is_active = 0; try_call(&Driver::CtxGetFlags, flags) != cudaSuccess)
        call(&Driver::DevicePrimaryCtxGetState, current_device(), flags, &is_active);
    *flags |= cudaDeviceMapHost;
}

void cudaDeviceReset() {
    const int device = current_device();
    unsigned flags = 0;
    int is_active = 0;
    call(&Driver::DevicePrimaryCtxGetState, device, &flags, &is_active);
    if (is_active == 0)
        return;
    // Someone else may have started it. The runtime must know its handle, to start it again for the next call.
    primary_context(device);
    call(&Driver::DevicePrimaryCtxReset_v2, device);
}

void cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    require_device(peer);
    require(flags == 0);
    require(peer != current_device(), cudaErrorInvalidDevice);
    call(&Driver::CtxEnablePeerAccess, primary_context(peer), flags);
}

void cudaDeviceDisablePeerAccess(int peer) {
    call(&Driver::CtxDisablePeerAccess, primary_context(peer));
}

void cudaStreamCreate(cudaStream_t* stream) {
    call(&Driver::StreamCreate, stream, cudaStreamDefault);
}

void cudaEventCreate(cudaEvent_t* event) {
    call(&Driver::EventCreate, event, cudaEventDefault);
}

// Only CUDA 12 has these three. The last two served GPUs that had no doubles.

void cudaThreadExit() {
    cudaDeviceReset();
}

void cudaSetDoubleForDevice(double*) {}

void cudaSetDoubleForHost(double*) {}

} // namespace latecu::runtime
