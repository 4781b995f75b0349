#include "runtime/core/start.hpp"

#include <latecu/probe.hpp>

#include <algorithm>
#include <array>
#include <atomic>

namespace latecu::runtime {
namespace {

/// Kernels are loaded as libraries, which came with CUDA 12.
constexpr int oldest_driver = 12000;
constexpr int max_devices = 256;

/// Those that the runtime holds. A reset stops a primary context, but its handle and its count stay.
constinit std::array<std::atomic<sys::Context>, max_devices> primary_contexts{};
constinit thread_local int default_device = 0;
/// The one that was current at the thread's last call.
constinit thread_local sys::Context known_context = nullptr;

bool is_running(int device) {
    unsigned flags = 0;
    int is_active = 0;
    call(&Driver::DevicePrimaryCtxGetState, device, &flags, &is_active);
    return is_active != 0;
}

bool is_destroyed(sys::Context context) {
    unsigned long long id = 0;
    return try_call(&Driver::CtxGetId, context, &id) == cudaErrorContextIsDestroyed;
}

std::optional<int> device_that_holds(sys::Context context) {
    for (int device = 0, count = device_count(); device < count; ++device)
        if (primary_contexts[device] == context)
            return device;
    return std::nullopt;
}

cudaError_t code_of(const Report& report) noexcept {
    switch (report.status()) {
    case ProbeStatus::ready:
        return report.cuda_version() >= oldest_driver ? cudaSuccess : cudaErrorInsufficientDriver;
    case ProbeStatus::no_driver:
    case ProbeStatus::unusable_library:
    case ProbeStatus::driver_too_old:
        return cudaErrorInsufficientDriver;
    default:
        return twin<cudaError_t>(report.code());
    }
}

} // namespace

cudaError_t start_driver() noexcept {
    return code_of(probe());
}

int device_count() {
    return std::min(static_cast<int>(probe().devices().size()), max_devices);
}

void require_device(int device) {
    require(device >= 0 && device < device_count(), cudaErrorInvalidDevice);
}

sys::Context primary_context(int device) {
    require_device(device);
    std::atomic<sys::Context>& held = primary_contexts[device];
    if (held != nullptr && is_running(device))
        return held;
    // Only retaining starts a context, and one count is all that the runtime keeps.
    const sys::Context context = get(&Driver::DevicePrimaryCtxRetain, device);
    if (held.exchange(context) != nullptr)
        call(&Driver::DevicePrimaryCtxRelease_v2, device);
    return context;
}

std::optional<int> device_of_primary(sys::Context current) {
    if (const std::optional<int> device = device_that_holds(current))
        return device;
    // Other code may have started it, and may have reset it since. The driver tells a primary context's handle only to
    // one who retains it.
    int device = default_device;
    try_call(&Driver::CtxGetDevice, &device);
    if (device < device_count() && primary_contexts[device] == nullptr && (is_running(device) || is_destroyed(current)))
        primary_context(device);
    return device_that_holds(current);
}

sys::Context current_context() {
    sys::Context context = nullptr;
    if (driver().CtxGetCurrent(&context) == sys::success && context != nullptr && context == known_context) [[likely]]
        return context;
    check(start_driver());
    if (context == nullptr)
        call(&Driver::CtxSetCurrent, context = primary_context(default_device));
    else if (const std::optional<int> device = device_of_primary(context))
        primary_context(*device);
    return known_context = context;
}

int current_device() {
    const sys::Context context = get(&Driver::CtxGetCurrent);
    if (context == nullptr)
        return default_device;
    const std::optional<int> device = device_that_holds(context);
    return device ? *device : get(&Driver::CtxGetDevice);
}

void set_default_device(int device) noexcept {
    default_device = device;
}

bool provide_running_context() {
    if (const sys::Context context = get(&Driver::CtxGetCurrent)) {
        if (!is_destroyed(context))
            return false;
        require(device_of_primary(context).has_value(), cudaErrorDeviceUninitialized);
    }
    known_context = nullptr;
    current_context();
    return true;
}

void reset_device(int device) {
    known_context = nullptr;
    if (is_running(device))
        call(&Driver::DevicePrimaryCtxReset_v2, device);
}

} // namespace latecu::runtime
