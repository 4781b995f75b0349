// All that the loader knows of the CPU device, and the CPU device of the loader.
#pragma once

#include <latecu/sys/types.hpp>

namespace latecu::detail {

struct CpuDevice {
    using Function = void (*)();

    int cuda_version;
    /// What a driver would export by this name; null if there is nothing.
    Function (*find)(const char* export_name) noexcept;
    /// Why this thread's latest failed call did, and with what.
    const char* (*explanation)(sys::Result* code) noexcept;
    /// Needs no context.
    std::size_t (*free_memory)();
};

/// Defined in emulator/cpu, and so only in a program that links latecu::cpu.
extern const CpuDevice cpu_device;

} // namespace latecu::detail
