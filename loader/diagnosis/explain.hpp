// Turns what the search found, and what the driver answered, into the report's status, summary and advice.
#pragma once

#include "loader/diagnosis/suitability.hpp"

#include <latecu/capabilities.hpp>
#include <latecu/diagnosis.hpp>

#include <span>
#include <string>

namespace latecu::detail {

struct Diagnosis {
    ProbeStatus status;
    sys::Result code;
    std::string summary;
    std::string advice;
};

/// Why loading gave no driver worth starting.
Diagnosis explain_load();

/// Why `cuInit` returned `code`.
Diagnosis explain_init(sys::Result code);

/// What to make of a started driver's answers about its devices.
Diagnosis explain_devices(sys::Result code, std::span<const DeviceInfo> devices);

/// Why no GPU will do for this program, or else `ready` with a warning if the default device will not.
Diagnosis explain_suitability(const Suitability& suitability, Diagnosis ready);

/// What the search found when it held the GPUs to the program's needs; nothing if it did not.
std::optional<Suitability> suitability_in_search();

/// Why the CPU device has taken a GPU's place.
Diagnosis explain_no_gpu();
/// How it started, and that reason.
Diagnosis explain_cpu(const DeviceInfo& device);
Diagnosis explain_cpu_failure(sys::Result code);

Diagnosis explain_fork();

} // namespace latecu::detail
