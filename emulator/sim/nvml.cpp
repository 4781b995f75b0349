// The simulator's NVML. It reads the same devices as the driver's functions do, and works before cuInit.
#include "support/generated/nvml.hpp"
#include "emulator/driver/core/platform.hpp"
#include "emulator/driver/device/devices.hpp"
#include "emulator/sim/readings.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace latecu::emulator {
namespace {

using namespace sys::nvml;
using Gpu = sys::nvml::Device;
using sim::Readings;

constexpr unsigned other_process = 1;

/// How often NVML has been started and not shut down.
struct InitCount {
    int count = 0;
};

/// Ends a call with this status.
[[noreturn]] void fail(Return status) {
    throw status;
}

/// Runs `body` in the model, whether or not NVML is started.
template <class Body>
Return run_in_model(const Body& body) noexcept {
    Return status = success;
    const sys::Result result = control([&] {
        try {
            if (const int failure = singleton<NvmlSettings>().failure; failure != success)
                fail(static_cast<Return>(failure));
            body();
        } catch (const Return failure) {
            status = failure;
        }
    });
    return result == sys::success               ? status
           : result == sys::error_invalid_value ? error_invalid_argument
                                                : error_unknown;
}

/// The same for a function that needs nvmlInit. `since` is the CUDA version whose driver first had the function.
template <class Body>
Return run_if_initialized(const Body& body, int since = 0) noexcept {
    return run_in_model([&] {
        if (driver_version() < since)
            fail(error_function_not_found);
        if (singleton<InitCount>().count == 0)
            fail(error_uninitialized);
        body();
    });
}

Gpu handle_of(int ordinal) {
    return reinterpret_cast<Gpu>(static_cast<std::uintptr_t>(ordinal) + 1);
}

Device& device_of(Gpu gpu) {
    const std::uintptr_t ordinal = reinterpret_cast<std::uintptr_t>(gpu) - 1;
    require(ordinal < static_cast<std::uintptr_t>(device_count()), "not a device of NVML's");
    return device(static_cast<int>(ordinal));
}

const Device& device_with_memory_reading(Gpu gpu) {
    if (readings_of(device_of(gpu)).memory_of_others == sim::unsupported)
        fail(error_not_supported);
    return device_of(gpu);
}

/// Converts between CUDA's ordinal and NVML's index. The orders are opposite, to expose a program that mixes them up.
int reversed_index(int position) {
    return device_count() - 1 - position;
}

std::string uuid_text(const Device& gpu) {
    std::string text = "GPU";
    for (int position = 0; const char byte : gpu.uuid().bytes) {
        const bool starts_group = position == 0 || (position >= 4 && position <= 10 && position % 2 == 0);
        text += detail::text("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(byte));
        ++position;
    }
    return text;
}

void write_text(const std::string& text, char* buffer, unsigned size) {
    if (text.size() >= size)
        fail(error_insufficient_size);
    std::memcpy(&required(buffer), text.c_str(), text.size() + 1);
}

template <class T>
T reading(Gpu gpu, std::int64_t Readings::*which) {
    const std::int64_t value = readings_of(device_of(gpu)).*which;
    if (value < 0)
        fail(error_not_supported);
    return static_cast<T>(value);
}

template <class T>
Return write_reading(Gpu gpu, std::int64_t Readings::*which, T* out, int since = 0) noexcept {
    return run_if_initialized([&] { required(out) = reading<T>(gpu, which); }, since);
}

/// For a mode that has a present value and one for after the next reset.
template <class T>
Return write_mode(Gpu gpu, std::int64_t Readings::*which, T* current, T* pending) noexcept {
    return run_if_initialized([&] { required(current) = required(pending) = reading<T>(gpu, which); });
}

template <class Info>
Return write_processes(Gpu gpu, bool computing, unsigned* count, Info* infos, int since = 0) noexcept {
    const auto list = [&] {
        const Device& card = device_of(gpu);
        const std::size_t others = memory_of_others(readings_of(card));
        std::vector<Info> all;
        if (computing && others != 0)
            all.push_back({other_process, others, ~0U, ~0U});
        if (computing && (card.used_memory > others || card.primary_retain_count != 0))
            all.push_back({platform::process_id(), card.used_memory - others, ~0U, ~0U});
        if (std::exchange(required(count), static_cast<unsigned>(all.size())) < all.size())
            fail(error_insufficient_size);
        if (!all.empty())
            std::copy(all.begin(), all.end(), &required(infos));
    };
    return run_if_initialized(list, since);
}

} // namespace

// CMakeLists.txt exports each function that starts a line here.
extern "C" {

Return nvmlInit_v2() {
    return run_in_model([] { ++singleton<InitCount>().count; });
}

Return nvmlInitWithFlags(unsigned /*flags*/) {
    return nvmlInit_v2();
}

Return nvmlShutdown() {
    return run_if_initialized([] { --singleton<InitCount>().count; });
}

const char* nvmlErrorString(Return status) {
    switch (status) {
    case success:
        return "success";
    case error_uninitialized:
        return "NVML is not started";
    case error_invalid_argument:
        return "an argument will not do";
    case error_not_supported:
        return "the GPU has no such reading";
    case error_not_found:
        return "there is no such thing";
    case error_function_not_found:
        return "the simulator has no such function";
    default:
        return "a simulated failure";
    }
}

Return nvmlSystemGetNVMLVersion(char* version, unsigned size) {
    return run_in_model([&] { write_text(detail::version_text(driver_version()), version, size); });
}

Return nvmlSystemGetDriverVersion(char* version, unsigned size) {
    return run_if_initialized([&] { write_text("0.0", version, size); });
}

Return nvmlSystemGetCudaDriverVersion(int* version) {
    return run_in_model([&] { required(version) = driver_version(); });
}

Return nvmlSystemGetCudaDriverVersion_v2(int* version) {
    return nvmlSystemGetCudaDriverVersion(version);
}

Return nvmlSystemGetProcessName(unsigned id, char* name, unsigned size) {
    return run_if_initialized(
        [&] { write_text(id == platform::process_id() ? "this process" : "another process", name, size); });
}

Return nvmlDeviceGetCount_v2(unsigned* count) {
    return run_if_initialized([&] { required(count) = static_cast<unsigned>(device_count()); });
}

Return nvmlDeviceGetHandleByIndex_v2(unsigned index, Gpu* gpu) {
    return run_if_initialized([&] {
        require(index < static_cast<unsigned>(device_count()), "there is no such device");
        required(gpu) = handle_of(reversed_index(static_cast<int>(index)));
    });
}

Return nvmlDeviceGetHandleByUUID(const char* uuid, Gpu* gpu) {
    return run_if_initialized([&] {
        int ordinal = 0;
        while (ordinal < device_count() && uuid_text(device(ordinal)) != &required(uuid))
            ++ordinal;
        if (ordinal == device_count())
            fail(error_not_found);
        required(gpu) = handle_of(ordinal);
    });
}

Return nvmlDeviceGetIndex(Gpu gpu, unsigned* index) {
    return run_if_initialized([&] { required(index) = static_cast<unsigned>(reversed_index(device_of(gpu).ordinal)); });
}

Return nvmlDeviceGetName(Gpu gpu, char* name, unsigned size) {
    return run_if_initialized([&] { write_text(device_of(gpu).name, name, size); });
}

Return nvmlDeviceGetUUID(Gpu gpu, char* uuid, unsigned size) {
    return run_if_initialized([&] { write_text(uuid_text(device_of(gpu)), uuid, size); });
}

Return nvmlDeviceGetCudaComputeCapability(Gpu gpu, int* major, int* minor) {
    return run_if_initialized([&] {
        required(major) = device_of(gpu).attribute(sys::device_attribute_compute_capability_major);
        required(minor) = device_of(gpu).attribute(sys::device_attribute_compute_capability_minor);
    });
}

Return nvmlDeviceGetMemoryInfo(Gpu gpu, Memory* memory) {
    return run_if_initialized([&] {
        const Device& card = device_with_memory_reading(gpu);
        required(memory) = {card.total_memory, card.free_memory(), card.total_memory - card.free_memory()};
    });
}

Return nvmlDeviceGetMemoryInfo_v2(Gpu gpu, Memory_v2* memory) {
    const auto fill = [&] {
        const Device& card = device_with_memory_reading(gpu);
        if (required(memory).version != memory_v2)
            fail(error_argument_version_mismatch);
        *memory = {memory_v2, card.total_memory, 0, card.free_memory(), card.total_memory - card.free_memory()};
    };
    return run_if_initialized(fill, 11060);
}

Return nvmlDeviceGetUtilizationRates(Gpu gpu, Utilization* rates) {
    return run_if_initialized([&] {
        required(rates) = {reading<unsigned>(gpu, &Readings::utilization),
                           reading<unsigned>(gpu, &Readings::memory_utilization)};
    });
}

Return nvmlDeviceGetTemperature(Gpu gpu, TemperatureSensors /*sensor*/, unsigned* degrees) {
    return write_reading(gpu, &Readings::temperature, degrees);
}

Return nvmlDeviceGetPowerUsage(Gpu gpu, unsigned* milliwatts) {
    return write_reading(gpu, &Readings::milliwatts, milliwatts);
}

Return nvmlDeviceGetEnforcedPowerLimit(Gpu gpu, unsigned* milliwatts) {
    return write_reading(gpu, &Readings::max_milliwatts, milliwatts);
}

Return nvmlDeviceGetClockInfo(Gpu gpu, ClockType type, unsigned* clock) {
    return write_reading(gpu, type == clock_mem ? &Readings::memory_clock : &Readings::sm_clock, clock);
}

Return nvmlDeviceGetMaxClockInfo(Gpu gpu, ClockType type, unsigned* clock) {
    return write_reading(gpu, type == clock_mem ? &Readings::max_memory_clock : &Readings::max_sm_clock, clock);
}

Return nvmlDeviceGetCurrentClocksEventReasons(Gpu gpu, unsigned long long* reasons) {
    return write_reading(gpu, &Readings::throttle_reasons, reasons, 12020);
}

Return nvmlDeviceGetCurrentClocksThrottleReasons(Gpu gpu, unsigned long long* reasons) {
    return write_reading(gpu, &Readings::throttle_reasons, reasons);
}

Return nvmlDeviceGetCurrPcieLinkGeneration(Gpu gpu, unsigned* generation) {
    return write_reading(gpu, &Readings::link_generation, generation);
}

Return nvmlDeviceGetMaxPcieLinkGeneration(Gpu gpu, unsigned* generation) {
    return write_reading(gpu, &Readings::max_link_generation, generation);
}

Return nvmlDeviceGetCurrPcieLinkWidth(Gpu gpu, unsigned* width) {
    return write_reading(gpu, &Readings::link_width, width);
}

Return nvmlDeviceGetMaxPcieLinkWidth(Gpu gpu, unsigned* width) {
    return write_reading(gpu, &Readings::max_link_width, width);
}

Return nvmlDeviceGetEccMode(Gpu gpu, EnableState* current, EnableState* pending) {
    return write_mode(gpu, &Readings::ecc_enabled, current, pending);
}

Return nvmlDeviceGetTotalEccErrors(Gpu gpu, MemoryErrorType type, EccCounterType /*since*/, unsigned long long* count) {
    return write_reading(
        gpu, type == memory_error_type_corrected ? &Readings::corrected_errors : &Readings::uncorrected_errors, count);
}

Return nvmlDeviceGetMigMode(Gpu gpu, unsigned* current, unsigned* pending) {
    return write_mode(gpu, &Readings::mig_enabled, current, pending);
}

Return nvmlDeviceGetComputeRunningProcesses_v2(Gpu gpu, unsigned* count, ProcessInfo_v2* infos) {
    return write_processes(gpu, true, count, infos);
}

Return nvmlDeviceGetComputeRunningProcesses_v3(Gpu gpu, unsigned* count, ProcessInfo* infos) {
    return write_processes(gpu, true, count, infos, 11060);
}

Return nvmlDeviceGetGraphicsRunningProcesses_v2(Gpu gpu, unsigned* count, ProcessInfo_v2* infos) {
    return write_processes(gpu, false, count, infos);
}

Return nvmlDeviceGetGraphicsRunningProcesses_v3(Gpu gpu, unsigned* count, ProcessInfo* infos) {
    return write_processes(gpu, false, count, infos, 11060);
}
}

} // namespace latecu::emulator
