// host.hpp for Windows.
#include "support/host/host.hpp"

#include <algorithm>
#include <bit>

#include <windows.h>

namespace latecu::detail::host {
namespace {

/// The CPU quota of the process's job object, in whole processors.
std::size_t cpu_quota() {
    JOBOBJECT_CPU_RATE_CONTROL_INFORMATION control{};
    constexpr DWORD capped = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
    if (!QueryInformationJobObject(nullptr, JobObjectCpuRateControlInformation, &control, sizeof control, nullptr) ||
        (control.ControlFlags & capped) != capped)
        return SIZE_MAX;
    constexpr std::size_t whole_machine = 10000;
    return std::size_t{control.CpuRate} * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) / whole_machine;
}

} // namespace

std::size_t cpu_allowance(std::string_view /*root*/) {
    DWORD_PTR process = 0;
    DWORD_PTR system = 0;
    // The mask is empty for a process that spans processor groups.
    const std::size_t usable = GetProcessAffinityMask(GetCurrentProcess(), &process, &system) && process != 0
                                   ? static_cast<std::size_t>(std::popcount(process))
                                   : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return std::clamp<std::size_t>(cpu_quota(), 1, usable);
}

Memory memory(std::string_view /*root*/) {
    MEMORYSTATUSEX machine{.dwLength = sizeof machine};
    GlobalMemoryStatusEx(&machine);
    // The second is what this process can still commit, which a job's limit bounds too.
    return {machine.ullTotalPhys, std::min(machine.ullAvailPhys, machine.ullAvailPageFile)};
}

std::thread start_worker(const char* /*name*/, void (*run)(void*), void* argument) {
    return std::thread(run, argument);
}

std::byte* allocate_pages(std::size_t bytes) noexcept {
    return static_cast<std::byte*>(VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE));
}

void free_pages(std::byte* pages, std::size_t /*bytes*/) noexcept {
    VirtualFree(pages, 0, MEM_RELEASE);
}

AtUnload::AtUnload(void (*function)()) noexcept : run(function) {
    HMODULE module = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       reinterpret_cast<const wchar_t*>(this), &module);
}

bool is_being_unloaded() noexcept {
    return false;
}

} // namespace latecu::detail::host
