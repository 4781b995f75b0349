#include "runtime/core/start.hpp"

#include <latecu/probe.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

namespace latecu::runtime {
namespace {

/// Kernels are loaded as libraries, which came with CUDA 12.
constexpr int oldest_driver = 12000;
constexpr int max_devices = 256;

/// Those that the runtime holds. A reset stops a primary context, but its handle and its count stay.
constinit std::array<std::atomic<sys::Context>, max_devices> primary_contexts{};
constinit thread_local int default_device = 0;

bool is_running(int device) {
    unsigned flags = 0;
    int is_active = 0;
    call(&Driver::DevicePrimaryCtxGetState, device, &flags, &is_active);
    return is_active != 0;
}

std::optional<int> device_of_primary(sys::Context context) {
    for (int device = 0, count = device_count(); device < count; ++device)
        if (primary_contexts[device] == context)
            return device;
    return std::nullopt;
}

} // namespace

cudaError_t start_driver() noexcept {
    const Report& report = probe();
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

sys::Context current_context() {
    sys::Context context = nullptr;
    if (driver().CtxGetCurrent(&context) == sys::success && context != nullptr) [[likely]]
        return context;
    check(start_driver());
    context = primary_context(default_device);
    call(&Driver::CtxSetCurrent, context);
    return context;
}

int current_device() {
    const sys::Context context = get(&Driver::CtxGetCurrent);
    if (context == nullptr)
        return default_device;
    const std::optional<int> device = device_of_primary(context);
    return device ? *device : get(&Driver::CtxGetDevice);
}

void set_default_device(int device) noexcept {
    default_device = device;
}

bool restart_current_context() {
    const sys::Context context = get(&Driver::CtxGetCurrent);
    const std::optional<int> device = context != nullptr ? device_of_primary(context) : std::nullopt;
    if (!device || is_running(*device))
        return false;
    call(&Driver::CtxSetCurrent, primary_context(*device));
    return true;
}

} // namespace latecu::runtime
