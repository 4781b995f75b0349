// Choosing between a GPU and the CPU device, in a program that links latecu::cpu.
#include "loader/core/find_driver.hpp"
#include "loader/core/jit_compilers.hpp"
#include "loader/core/os.hpp"
#include "loader/core/table.hpp"
#include "support/environment/settings.hpp"

namespace latecu::detail {
namespace {

template <class Function>
Function entry(const DriverFacts& facts, const char* name) noexcept {
    return reinterpret_cast<Function>(os::find_symbol(facts.library, name));
}

/// Starts the driver, if there is one worth starting, and notes what it says.
bool has_working_gpu(DriverFacts& facts) noexcept {
    if (facts.gpu_load_status() != ProbeStatus::ready)
        return false;
    load_compilers_for_init(facts);
    facts.started = entry<decltype(sys::Table::Init)>(facts, "cuInit")(0);
    if (facts.started != sys::success)
        return false;
    int count = 0;
    facts.counted = entry<decltype(sys::Table::DeviceGetCount)>(facts, "cuDeviceGetCount")(&count);
    return facts.counted == sys::success && count > 0;
}

/// A driver that is named has no fallback.
bool is_named(const DriverOptions& options, const DriverFacts& facts) noexcept {
    return facts.disabled == Disabled::no && (!options.path.empty() || EnvironmentVariable("LATECU_DRIVER").is_set());
}

DriverFacts find_driver_or_cpu(const DriverOptions& options) noexcept {
    const bool program_decides = options.cpu != CpuUse::automatic;
    const CpuUse use = program_decides ? options.cpu : cpu_setting.read().value_or(CpuUse::automatic);
    if (use == CpuUse::always)
        return {.disabled = program_decides ? Disabled::by_program : Disabled::by_environment,
                .cpu = &cpu_device,
                .is_cpu_forced = true};
    DriverFacts facts = find_driver(options);
    if (use == CpuUse::automatic && !is_named(options, facts) && !has_working_gpu(facts))
        facts.cpu = &cpu_device;
    return facts;
}

/// Runs before the program's own static constructors, which may call the driver already.
struct Offer {
    Offer() noexcept { offer_cpu_device(find_driver_or_cpu); }
};
#ifdef _MSC_VER
#pragma warning(suppress : 4073)
#pragma init_seg(lib)
const Offer offer;
#else
[[gnu::init_priority(101)]] const Offer offer;
#endif

} // namespace
} // namespace latecu::detail

/// Nothing calls this. latecu::cpu's link option names it, which pulls this file out of the archive.
extern "C" void latecu_cpu_anchor() {}
