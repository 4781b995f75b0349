// Starts NVML, and defines free_memory_of, so that choose_device works in a program that does not link latecu::nvml.
#include "libraries/nvml/session.hpp"

#include "libraries/catalog/catalog.hpp"
#include "libraries/catalog/find.hpp"
#include "loader/core/find_driver.hpp"
#include "loader/diagnosis/free_memory.hpp"
#include "loader/late/access.hpp"
#include "support/host/host.hpp"
#include "support/text.hpp"

#include <latecu/once.hpp>

#include <algorithm>

namespace latecu::detail {

using namespace sys::nvml;

NvmlSession::NvmlSession(LateLibrary library) : library_(std::move(library)) {
    table_.for_each([&](auto& entry, const char* name) { library_.bind(entry, name); });
}

const NvmlSession& NvmlSession::get() {
    static constinit Once<NvmlSession> once;
    return once.get([] { return NvmlSession(LateLibraryAccess::from_result(find_nvidia_library(catalog::nvml))); });
}

std::string NvmlSession::start() const {
    // NVML counts its starts, so threads may race here. Ours outlasts the program's own nvmlInit and nvmlShutdown,
    // unless the program shuts down once too often.
    static constinit std::atomic<bool> started = false;
    if (!library_)
        return library_.summary();
    if (unsigned count = 0;
        started.load(std::memory_order_acquire) && call(&Table::DeviceGetCount_v2, &count) != error_uninitialized)
        return {};
    if (const Return status = call(&Table::Init_v2); status != success)
        return text("NVML did not start: {}", describe_status(status));
    started.store(true, std::memory_order_release);
    return {};
}

NvmlSession::Found NvmlSession::find(const Uuid& uuid) const {
    if (std::string problem = start(); !problem.empty())
        return {.problem = std::move(problem)};
    const std::string digits = to_string(uuid);
    sys::nvml::Device device = nullptr;
    const Return status = call(&Table::DeviceGetHandleByUUID, ("GPU-" + digits).c_str(), &device);
    if (status == success || call(&Table::DeviceGetHandleByUUID, ("MIG-" + digits).c_str(), &device) == success)
        return {.device = device};
    return {.problem = text("NVML cannot reach GPU-{}: {}", digits, describe_status(status))};
}

Return NvmlSession::read_memory(sys::nvml::Device device, Memory_v2& memory) const {
    memory = {.version = memory_v2};
    if (call(&Table::DeviceGetMemoryInfo_v2, device, &memory) == success)
        return success;
    // Before driver 510, what is reserved counts as used.
    sys::nvml::Memory older{};
    const Return status = call(&Table::DeviceGetMemoryInfo, device, &older);
    memory = {.total = older.total, .free = older.free, .used = older.used};
    return status;
}

std::string NvmlSession::describe_status(Return status) const {
    const char* const words = table_.ErrorString != nullptr ? table_.ErrorString(status) : nullptr;
    return text("{} ({})", words != nullptr ? printable(words) : "an unknown status", static_cast<int>(status));
}

namespace {

FreeMemory free_memory_by_nvml(const DeviceInfo& device) {
    const NvmlSession& session = NvmlSession::get();
    NvmlSession::Found found = session.find(device.uuid);
    if (!found.problem.empty())
        return {.why_not = std::move(found.problem)};
    Memory_v2 memory{};
    if (const Return status = session.read_memory(found.device, memory); status != success)
        return {.why_not = text("NVML does not tell it: {}", session.describe_status(status))};
    return {.bytes = static_cast<std::size_t>(memory.free)};
}

} // namespace

FreeMemory free_memory_of(const DeviceInfo& device) {
    if (const CpuDevice* cpu = driver_facts().cpu)
        return {.bytes = cpu->free_memory()};
    FreeMemory free = free_memory_by_nvml(device);
    // NVML has no reading for a GPU that shares the host's memory, as on a DGX Spark or a Jetson.
    if (!free.bytes && device.attribute(sys::device_attribute_integrated) == 1)
        if (const host::Memory memory = host::memory(); memory.total != 0)
            return {.bytes = std::min(memory.available, device.total_memory)};
    return free;
}

} // namespace latecu::detail
