#include "emulator/driver/core/platform.hpp"

#include <windows.h>

namespace latecu::sim::platform {

std::byte* reserve(std::size_t size) {
    return static_cast<std::byte*>(VirtualAlloc(nullptr, size, MEM_RESERVE, PAGE_NOACCESS));
}

bool commit(std::byte* start, std::size_t size) {
    return VirtualAlloc(start, size, MEM_COMMIT, PAGE_READWRITE) != nullptr;
}

void decommit(std::byte* start, std::size_t size) {
    VirtualFree(start, size, MEM_DECOMMIT);
}

void release(std::byte* start, std::size_t) {
    VirtualFree(start, 0, MEM_RELEASE);
}

void on_fork(void (*)(), void (*)(), void (*)()) {}

} // namespace latecu::sim::platform
