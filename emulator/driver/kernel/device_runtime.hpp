// The emulator's own version of NVIDIA's device runtime, libcudadevrt.a, as far as grid synchronisation needs it.
#pragma once

#include <string>
#include <string_view>

namespace latecu::emulator {

/// Whether the bytes of a library are the device runtime's.
bool is_device_runtime(std::string_view archive);

/// Whether a cubin or some PTX is the device runtime's, which nvcc adds to all that it links.
bool is_device_runtime_code(std::string_view code);
bool is_device_runtime_function(std::string_view name);

/// PTX to put after `ptx`, which defines the modelled functions that it names. The others stay undefined, and a kernel
/// that calls one is refused when it is launched.
std::string device_runtime_for(std::string_view ptx);

} // namespace latecu::emulator
