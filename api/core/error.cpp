// Turns a driver's result into an Error with advice, and reports the errors that cannot be thrown.
#include "api/core/call.hpp"
#include "api/core/simulator.hpp"
#include "loader/core/find_driver.hpp"
#include "support/environment/variable.hpp"

#include <latecu/detail/region.hpp>
#include <latecu/launch.hpp>

#include <atomic>

namespace latecu {
namespace {

std::atomic<ErrorHandler> error_handler{nullptr};

// The driver repeats a fault in every later call of the process, so one flag is enough.
std::atomic<bool> fault_reported{false};

bool is_kernel_fault(sys::Result result) {
    switch (result) {
    case sys::error_illegal_address:
    case sys::error_launch_timeout:
    case sys::error_assert:
    case sys::error_hardware_stack_error:
    case sys::error_illegal_instruction:
    case sys::error_misaligned_address:
    case sys::error_invalid_address_space:
    case sys::error_invalid_pc:
    case sys::error_launch_failed:
    case sys::error_tensor_memory_leak:
        return true;
    default:
        return false;
    }
}

/// The CUDA version that brought an export which the loaded driver lacks; otherwise zero.
int version_needed(std::string_view function) {
    for (std::size_t index = 0; index < sys::entry_count; ++index)
        if (function == detail::entry_name(index))
            return driver().has(detail::entry_name(index)) ? 0 : detail::entry_since(index);
    return 0;
}

/// Whether a launch returns only when its kernel is done, and so with that kernel's own fault.
bool is_blocking_launch(std::string_view function) {
    return (function.starts_with("cuLaunchKernel") || function.starts_with("cuLaunchCooperativeKernel") ||
            function.starts_with("cuGraphLaunch")) &&
           detail::parse_integer<int>(detail::EnvironmentVariable("CUDA_LAUNCH_BLOCKING").text()) == 1;
}

std::string advice_for_fault(const char* function, bool is_explained) {
    const bool is_cause = !fault_reported && is_blocking_launch(function);
    const char* const search =
        is_cause ? " Run the program under compute-sanitizer to find the line."
                 : " Set CUDA_LAUNCH_BLOCKING=1, or run the program under compute-sanitizer, to find the kernel.";
    return detail::text("{}, and the context is lost for the rest of the process.{}",
                        is_cause ? "As CUDA_LAUNCH_BLOCKING is set, it is this launch that faulted"
                                 : "This call is not the cause: an earlier kernel faulted",
                        is_explained ? "" : search);
}

/// `is_explained` says that the simulator or the CPU device has named the cause, so that there is no need to search for
/// it.
std::string advice_for(sys::Result result, const char* function, bool is_explained) {
    if (detail::forked())
        return "This process was forked after CUDA started, so it cannot use the GPU: fork first, or exec.";
    if (is_kernel_fault(result))
        return advice_for_fault(function, is_explained);
    if (detail::loses_context(result))
        return "The context is lost for the rest of the process.";
    switch (result) {
    case sys::error_not_supported:
        if (const int needed = version_needed(function); needed != 0)
            return detail::text("It needs a driver for CUDA {}, and this one is for {}: update the NVIDIA driver.",
                                detail::version_text(needed), detail::version_text(driver().version()));
        return is_explained ? "" : "This device or platform cannot do it; Device::supports() tells beforehand.";
    case sys::error_out_of_memory:
        return "Ask for less, or free memory that this or another process holds.";
    case sys::error_invalid_context:
    case sys::error_context_is_destroyed:
    case sys::error_invalid_handle:
        return "Check that the objects belong to one context, and that those which are only borrowed still exist.";
    case sys::error_deinitialized:
        return "The process is exiting: finish GPU work before main() returns.";
    case sys::error_launch_out_of_resources:
        return "Use smaller blocks; Kernel::best_occupancy() suggests a size.";
    case sys::error_cooperative_launch_too_large:
        return "Use at most Kernel::blocks_per_multiprocessor() blocks for each multiprocessor.";
    case sys::error_peer_access_unsupported:
        return "Device::can_access() tells beforehand; copies between the devices work without it.";
    case sys::error_device_unavailable:
        return "Another process may have the device to itself: see its compute mode in nvidia-smi.";
    default:
        return {};
    }
}

/// What the simulator or the CPU device says of this thread's latest failure, if that was with `result`.
std::string explanation_of(sys::Result result) {
    if (const sim::detail::Controls* const controls = detail::simulator())
        return controls->explanation_of(result);
    sys::Result latest = sys::success;
    const char* const explanation = detail::table.is_cpu() ? detail::driver_facts().cpu->explanation(&latest) : "";
    return latest == result ? explanation : "";
}

Error make_error(sys::Result result, const char* function, std::string_view details) {
    const char* const name = detail::error_name(result);
    const int code = result;
    std::string message =
        name != nullptr ? detail::text("{} failed with {} ({}): {}.", function, name, code, detail::error_text(result))
                        : detail::text("{} failed with the unknown code {}.", function, code);
    const std::string explanation = explanation_of(result);
    const std::string advice = advice_for(result, function, !explanation.empty());
    if (detail::loses_context(result))
        fault_reported = true;
    for (const std::string_view sentences : {details, std::string_view(advice)})
        if (!sentences.empty())
            message.append(1, ' ').append(sentences);
    if (!message.ends_with(explanation)) // A compiler's log may have said it.
        message += detail::text(" The {} says: {}", detail::simulator() ? "simulator" : "CPU device", explanation);
    return {result, function, message};
}

} // namespace

ErrorHandler set_error_handler(ErrorHandler handler) noexcept {
    return error_handler.exchange(handler);
}

void check(sys::Result result, const char* function) {
    if (result != sys::success)
        detail::fail(result, function);
}

namespace detail {

bool loses_context(sys::Result result) noexcept {
    return is_kernel_fault(result) || result == sys::error_ecc_uncorrectable ||
           result == sys::error_nvlink_uncorrectable || result == sys::error_contained ||
           result == sys::error_external_device || result == sys::error_mps_client_terminated;
}

void fail(sys::Result result, const char* function, std::string_view details) {
    throw make_error(result, function, details);
}

void refuse(const char* operation, std::string_view reason, sys::Result code) {
    throw Error(code, operation, text("{}: {}.", operation, reason));
}

bool runs_only_ptx() noexcept {
    return simulator() != nullptr || table.is_cpu();
}

void require_version(const char* operation, const char* option, int version) {
    if (table.version() < version)
        refuse(operation,
               text("{} needs a driver for CUDA {}, and this one is for CUDA {}", option, version_text(version),
                    version_text(table.version())),
               sys::error_not_supported);
}

void report(const Error& error) noexcept {
    try {
        if (const ErrorHandler handler = error_handler.load())
            handler(error);
    } catch (...) { // The caller is a destructor or the driver's thread: there is no one left to tell.
    }
}

void report(sys::Result result, const char* function) noexcept {
    if (result == sys::error_deinitialized || forked() || (loses_context(result) && fault_reported))
        return;
    try {
        report(make_error(result, function, {}));
    } catch (const std::bad_alloc&) { // No room for the message.
    }
}

void refuse_negative_count(long long value) {
    refuse("Count", text("a size, count or position cannot be negative, but this one is {}", value));
}

void refuse_empty(const char* noun) {
    refuse("latecu", text("the {} holds nothing: it was moved from, reset, or never given a value", noun),
           sys::error_invalid_handle);
}

void refuse_empty_block() {
    refuse("launch", "a block needs at least one thread in each dimension");
}

} // namespace detail
} // namespace latecu
