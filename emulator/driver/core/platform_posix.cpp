#include "emulator/driver/core/platform.hpp"

#include <pthread.h>
#include <sys/mman.h>

namespace latecu::sim::platform {
namespace {

#ifdef MAP_NORESERVE
constexpr int sparse = MAP_PRIVATE | MAP_ANON | MAP_NORESERVE;
#else
constexpr int sparse = MAP_PRIVATE | MAP_ANON;
#endif

} // namespace

std::byte* reserve(std::size_t size) {
    void* start = mmap(nullptr, size, PROT_NONE, sparse, -1, 0);
    return start == MAP_FAILED ? nullptr : static_cast<std::byte*>(start);
}

bool commit(std::byte* start, std::size_t size) {
    return mprotect(start, size, PROT_READ | PROT_WRITE) == 0;
}

void decommit(std::byte* start, std::size_t size) {
    static_cast<void>(mmap(start, size, PROT_NONE, sparse | MAP_FIXED, -1, 0));
}

void release(std::byte* start, std::size_t size) {
    munmap(start, size);
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
    pthread_atfork(before, in_parent, in_child);
}

} // namespace latecu::sim::platform
