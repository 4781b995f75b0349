// Choosing, setting up and resetting devices, and what one may reach of another.
#include "runtime/core/start.hpp"

#include <span>

namespace latecu::runtime {
namespace {

/// Mapping the host's memory is always on, and the driver refuses to be asked for it. Two bits of the mask mean nothing
/// to the runtime, and would turn on the driver's core dumps.
void set_primary_flags(int device, unsigned flags) {
    require((flags & ~unsigned{cudaDeviceMask}) == 0);
    constexpr unsigned passed_on = cudaDeviceScheduleMask | cudaDeviceLmemResizeToMax | cudaDeviceSyncMemops;
    call(&Driver::DevicePrimaryCtxSetFlags_v2, device, flags & passed_on);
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
    if ((flags & cudaInitDeviceFlagsAreValid) != 0)
        set_primary_flags(device, device_flags);
    primary_context(device);
}

void cudaSetDeviceFlags(unsigned flags) {
    require(device_of_primary(current_context()).has_value(), cudaErrorIncompatibleDriverContext);
    set_primary_flags(current_device(), flags);
}

void cudaGetDeviceFlags(unsigned* flags) {
    const sys::Context context = get(&Driver::CtxGetCurrent);
    if (context != nullptr && !device_of_primary(context))
        return call(&Driver::CtxGetFlags, flags);
    int is_active = 0;
    call(&Driver::DevicePrimaryCtxGetState, current_device(), &required(flags), &is_active);
    if (context == nullptr || is_active != 0)
        *flags |= cudaDeviceMapHost;
}

/// Like NVIDIA's, it does nothing on a thread that has not used the device.
void cudaDeviceReset() {
    const sys::Context context = get(&Driver::CtxGetCurrent);
    if (const std::optional<int> device = context != nullptr ? device_of_primary(context) : std::nullopt)
        reset_device(*device);
}

void cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
    require_device(peer);
    require(flags == 0);
    call(&Driver::CtxEnablePeerAccess, primary_context(peer), flags);
}

void cudaDeviceDisablePeerAccess(int peer) {
    call(&Driver::CtxDisablePeerAccess, primary_context(peer));
}

/// With no context there is nothing to stop, and no reason to start one.
void cudaProfilerStop() {
    if (get(&Driver::CtxGetCurrent) != nullptr)
        call(&Driver::ProfilerStop);
}

// Only CUDA 12 has these three. The last two served GPUs that had no doubles.

void cudaThreadExit() {
    cudaDeviceReset();
    call(&Driver::CtxSetCurrent, nullptr);
}

void cudaSetDoubleForDevice(double*) {}

void cudaSetDoubleForHost(double*) {}

} // namespace latecu::runtime
