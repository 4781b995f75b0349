// Fills in nvml::Readings from NVML's functions, for a GPU or a MIG instance.
#include <latecu/nvml.hpp>

#include "libraries/nvml/session.hpp"
#include "loader/diagnosis/free_memory.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <charconv>

namespace latecu::nvml {

using namespace sys::nvml;
using detail::NvmlSession;
using Handle = sys::nvml::Device;

namespace {

struct ThrottleBits {
    Throttle reason;
    const char* name;
    unsigned long long bits;
};

constexpr ThrottleBits throttles[] = {
    {Throttle::idle, "idle", clocks_event_reason_gpu_idle},
    {Throttle::clock_setting, "clock_setting", clocks_event_reason_applications_clocks_setting},
    {Throttle::power_limit, "power_limit", clocks_event_reason_sw_power_cap},
    {Throttle::hardware_slowdown, "hardware_slowdown", clocks_throttle_reason_hw_slowdown},
    {Throttle::sync_boost, "sync_boost", clocks_event_reason_sync_boost},
    {Throttle::thermal, "thermal",
     clocks_event_reason_sw_thermal_slowdown | clocks_throttle_reason_hw_thermal_slowdown},
    {Throttle::power_brake, "power_brake", clocks_throttle_reason_hw_power_brake_slowdown},
    {Throttle::display, "display", clocks_event_reason_display_clock_setting},
};

/// From "GPU-4bd176e7-e80c-...". All zero if it is in no such form.
Uuid parse_uuid(std::string text) {
    text.erase(0, text.find('-'));
    std::erase(text, '-');
    Uuid uuid;
    if (text.size() != 2 * uuid.bytes.size())
        return {};
    for (const char* digits = text.data(); std::uint8_t & byte : uuid.bytes) {
        if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2)
            return {};
        digits += 2;
    }
    return uuid;
}

/// Reads one device. Of a MIG instance, only the name, the memory and the processes are its own: the rest is its
/// card's.
class Reader {
public:
    explicit Reader(Handle device) : device_(device), card_(device) {
        if (Handle parent = nullptr;
            nvml_.call(&Table::DeviceGetDeviceHandleFromMigDeviceHandle, device, &parent) == success)
            card_ = parent;
    }

    Readings read() const {
        Readings now{.name = text_from(&Table::DeviceGetName, device_),
                     .uuid = parse_uuid(text_from(&Table::DeviceGetUUID, device_))};
        if (card_ != device_)
            now.mig_parent = parse_uuid(text_from(&Table::DeviceGetUUID, card_));
        read_memory(now);
        read_load(now);
        read_clocks(now);
        read_link(now);
        read_modes(now);
        now.processes = processes();
        return now;
    }

private:
    /// The card's reading from an entry whose last parameter points to a `Raw`.
    template <class Reading, class Raw = unsigned, class Entry, class... Args>
    std::optional<Reading> value(Entry entry, Args... arguments) const {
        Raw raw{};
        return nvml_.call(entry, card_, arguments..., &raw) == success ? std::optional(static_cast<Reading>(raw))
                                                                       : std::nullopt;
    }

    template <class Entry, class Subject>
    std::string text_from(Entry entry, Subject subject) const {
        constexpr unsigned longest = 4096; // A process's name is a path.
        char buffer[longest + 1] = "";
        return nvml_.call(entry, subject, buffer, longest) == success ? buffer : "";
    }

    void read_memory(Readings& now) const {
        if (Memory_v2 memory{}; nvml_.read_memory(device_, memory) == success) {
            now.total_memory = static_cast<std::size_t>(memory.total);
            now.free_memory = static_cast<std::size_t>(memory.free);
            now.used_memory = static_cast<std::size_t>(memory.used);
        }
    }

    void read_load(Readings& now) const {
        if (const auto rates = value<Utilization, Utilization>(&Table::DeviceGetUtilizationRates)) {
            now.utilization = static_cast<int>(rates->gpu);
            now.memory_utilization = static_cast<int>(rates->memory);
        }
        now.temperature = value<int>(&Table::DeviceGetTemperature, temperature_gpu);
        if (const auto milliwatts = value<double>(&Table::DeviceGetPowerUsage))
            now.power = *milliwatts / 1000;
        if (const auto milliwatts = value<double>(&Table::DeviceGetEnforcedPowerLimit))
            now.power_limit = *milliwatts / 1000;
    }

    void read_clocks(Readings& now) const {
        now.sm_clock = value<int>(&Table::DeviceGetClockInfo, clock_sm);
        now.max_sm_clock = value<int>(&Table::DeviceGetMaxClockInfo, clock_sm);
        now.memory_clock = value<int>(&Table::DeviceGetClockInfo, clock_mem);
        now.max_memory_clock = value<int>(&Table::DeviceGetMaxClockInfo, clock_mem);

        using Bits = unsigned long long;
        auto bits = value<Bits, Bits>(&Table::DeviceGetCurrentClocksEventReasons);
        if (!bits) // Its name before driver 535.
            bits = value<Bits, Bits>(&Table::DeviceGetCurrentClocksThrottleReasons);
        if (!bits)
            return;
        now.throttling.emplace();
        for (const ThrottleBits& throttle : throttles)
            if ((*bits & throttle.bits) != 0)
                now.throttling->push_back(throttle.reason);
    }

    void read_link(Readings& now) const {
        now.link_generation = value<int>(&Table::DeviceGetCurrPcieLinkGeneration);
        now.max_link_generation = value<int>(&Table::DeviceGetMaxPcieLinkGeneration);
        now.link_width = value<int>(&Table::DeviceGetCurrPcieLinkWidth);
        now.max_link_width = value<int>(&Table::DeviceGetMaxPcieLinkWidth);
    }

    void read_modes(Readings& now) const {
        if (EnableState current{}, pending{};
            nvml_.call(&Table::DeviceGetEccMode, card_, &current, &pending) == success)
            now.ecc_enabled = current == feature_enabled;
        const auto errors = [&](MemoryErrorType type) {
            return value<std::uint64_t, unsigned long long>(&Table::DeviceGetTotalEccErrors, type, volatile_ecc);
        };
        now.corrected_errors = errors(memory_error_type_corrected);
        now.uncorrected_errors = errors(memory_error_type_uncorrected);
        if (unsigned current = 0, pending = 0;
            nvml_.call(&Table::DeviceGetMigMode, card_, &current, &pending) == success)
            now.mig_enabled = current == device_mig_enable;
    }

    /// Adds the processes that `entry` lists, unless `all` has them already. False if NVML cannot give that list.
    template <class Info>
    bool add_processes(std::vector<Process>& all, Return (*Table::*entry)(Handle, unsigned*, Info*)) const {
        constexpr unsigned max_processes = 1 << 16;
        std::vector<Info> infos;
        unsigned count = 0;
        Return status = error_insufficient_size;
        // More may start between one call and the next.
        while (status == error_insufficient_size && infos.size() < max_processes && count < max_processes) {
            infos.resize(2 * std::max<std::size_t>(count, infos.size()) + 16);
            count = static_cast<unsigned>(infos.size());
            status = nvml_.call(entry, device_, &count, infos.data());
        }
        if (status != success)
            return false;
        infos.resize(std::min<std::size_t>(count, infos.size()));
        for (const Info& info : infos) {
            if (std::any_of(all.begin(), all.end(), [&](const Process& known) { return known.id == info.pid; }))
                continue;
            all.push_back({info.pid, text_from(&Table::SystemGetProcessName, info.pid)});
            if (info.usedGpuMemory != ~0ULL)
                all.back().memory = static_cast<std::size_t>(info.usedGpuMemory);
        }
        return true;
    }

    /// The older functions come first: some releases of driver 535 gave the newer ones a longer record.
    std::optional<std::vector<Process>> processes() const {
        std::vector<Process> all;
        const bool compute = add_processes(all, &Table::DeviceGetComputeRunningProcesses_v2) ||
                             add_processes(all, &Table::DeviceGetComputeRunningProcesses_v3);
        const bool graphics = add_processes(all, &Table::DeviceGetGraphicsRunningProcesses_v2) ||
                              add_processes(all, &Table::DeviceGetGraphicsRunningProcesses_v3);
        return compute || graphics ? std::optional(std::move(all)) : std::nullopt;
    }

    const NvmlSession& nvml_ = NvmlSession::get();
    Handle device_;
    Handle card_;
};

/// Adds the MIG instances of a card. NVML numbers their possible places, of which any may be empty.
void read_mig_instances(Handle card, std::vector<Readings>& all) {
    const NvmlSession& session = NvmlSession::get();
    unsigned places = 0;
    if (session.call(&Table::DeviceGetMaxMigDeviceCount, card, &places) != success)
        return;
    for (unsigned index = 0; index < places; ++index)
        if (Handle instance = nullptr;
            session.call(&Table::DeviceGetMigDeviceHandleByIndex, card, index, &instance) == success)
            all.push_back(Reader(instance).read());
}

} // namespace

const char* name(Throttle reason) noexcept {
    for (const ThrottleBits& throttle : throttles)
        if (throttle.reason == reason)
            return throttle.name;
    return "unknown";
}

const LateLibrary& library() {
    return NvmlSession::get().library();
}

Readings read(const Uuid& uuid) {
    NvmlSession::Found found = NvmlSession::get().find(uuid);
    Readings now = found.problem.empty() ? Reader(found.device).read() : Readings{.problem = std::move(found.problem)};
    now.uuid = uuid;
    return now;
}

std::vector<Readings> read_all() {
    const NvmlSession& session = NvmlSession::get();
    unsigned count = 0;
    if (!session.start().empty() || session.call(&Table::DeviceGetCount_v2, &count) != success)
        return {};
    std::vector<Readings> all;
    for (unsigned index = 0; index < count; ++index) {
        Handle device = nullptr;
        if (const Return status = session.call(&Table::DeviceGetHandleByIndex_v2, index, &device); status != success) {
            all.push_back(
                {.problem = detail::text("NVML cannot reach GPU {}: {}", index, session.describe_status(status))});
            continue;
        }
        all.push_back(Reader(device).read());
        if (all.back().mig_enabled == true)
            read_mig_instances(device, all);
    }
    return all;
}

std::optional<std::size_t> free_memory(const DeviceInfo& device) {
    return detail::free_memory_of(device).bytes;
}

} // namespace latecu::nvml
