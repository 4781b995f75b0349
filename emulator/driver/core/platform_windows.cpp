// Virtual memory and thread-local keys on Windows.
#include "emulator/driver/core/platform.hpp"

#include <windows.h>

namespace latecu::emulator::platform {

std::byte* reserve(std::size_t size) {
    return static_cast<std::byte*>(VirtualAlloc(nullptr, size, MEM_RESERVE, PAGE_NOACCESS));
}

bool commit(std::byte* start, std::size_t size) {
    return VirtualAlloc(start, size, MEM_COMMIT, PAGE_READWRITE) != nullptr;
}

void discard(std::byte* start, std::size_t size) {
    VirtualAlloc(start, size, MEM_RESET, PAGE_READWRITE);
}

void decommit(std::byte* start, std::size_t size) {
    VirtualFree(start, size, MEM_DECOMMIT);
}

void release(std::byte* start, std::size_t) {
    VirtualFree(start, 0, MEM_RELEASE);
}

// Windows cannot map a file over part of a reserved range.
std::size_t fill_on_demand(std::span<std::byte> /*range*/, void (* /*fill*/)(std::byte* start, std::size_t size)) {
    return 0;
}

void prefer_huge_pages(std::byte*, std::size_t) {}

std::chrono::microseconds shortest_sleep() {
    return {};
}

unsigned process_id() {
    return GetCurrentProcessId();
}

void on_fork(void (*)(), void (*)(), void (*)()) {}

void poison(std::byte*, std::size_t) {}

// The module is pinned, because Windows would call the function even after it had been unloaded.
ThreadLocalKey::ThreadLocalKey(void (*at_thread_exit)(void*)) : key_(FlsAlloc(at_thread_exit)) {
    HMODULE self = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       reinterpret_cast<LPCWSTR>(at_thread_exit), &self);
}

ThreadLocalKey::~ThreadLocalKey() {
    FlsFree(static_cast<DWORD>(key_));
}

void ThreadLocalKey::set(void* value) const {
    FlsSetValue(static_cast<DWORD>(key_), value);
}

} // namespace latecu::emulator::platform
