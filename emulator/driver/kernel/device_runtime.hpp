// The emulator's own version of NVIDIA's device runtime, libcudadevrt.a, as far as grid synchronisation needs it.
#pragma once

#include <string>
#include <string_view>

namespace latecu::emulator {

/// Whether the bytes of a library are the device runtime's.
bool is_device_runtime(std::string_view archive);

/// PTX that defines one of its functions; empty for a name that is not one. Refuses those that are not modelled.
std::string device_runtime_function(std::string_view name);

} // namespace latecu::emulator
