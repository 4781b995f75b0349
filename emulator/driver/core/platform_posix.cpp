// Virtual memory, fork handlers and thread-local keys on POSIX systems.
#include "emulator/driver/core/platform.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <system_error>
#include <vector>

#ifdef __ELF__
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(const volatile void*,
                                                                                      std::size_t);
#endif

namespace latecu::emulator::platform {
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

void discard(std::byte* start, std::size_t size) {
    madvise(start, size, MADV_DONTNEED);
}

void decommit(std::byte* start, std::size_t size) {
    static_cast<void>(mmap(start, size, PROT_NONE, sparse | MAP_FIXED, -1, 0));
}

void release(std::byte* start, std::size_t size) {
    munmap(start, size);
}

// Each part of the range becomes a private mapping of one file that holds the pattern.
std::size_t fill_on_demand(std::span<std::byte> range, void (*fill)(std::byte* start, std::size_t size)) {
    constexpr std::size_t part = 4 << 20;
    std::vector<std::byte> pattern(part);
    fill(pattern.data(), part);
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
    if (!file || std::fwrite(pattern.data(), part, 1, file.get()) != 1 || std::fflush(file.get()) != 0)
        return 0;
    std::size_t done = 0;
    while (range.size() - done >= part && mmap(&range[done], part, PROT_READ | PROT_WRITE,
                                               (sparse & ~MAP_ANON) | MAP_FIXED, fileno(file.get()), 0) != MAP_FAILED)
        done += part;
    return done;
}

void prefer_huge_pages([[maybe_unused]] std::byte* start, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
    madvise(start, size, MADV_HUGEPAGE);
#endif
}

std::chrono::microseconds shortest_sleep() {
    return std::chrono::microseconds(50);
}

unsigned process_id() {
    return static_cast<unsigned>(getpid());
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
    pthread_atfork(before, in_parent, in_child);
}

void poison([[maybe_unused]] std::byte* start, [[maybe_unused]] std::size_t size) {
#ifdef __ELF__
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(start, size);
#endif
}

ThreadLocalKey::ThreadLocalKey(void (*at_thread_exit)(void*)) {
    pthread_key_t key{};
    if (const int error = pthread_key_create(&key, at_thread_exit))
        throw std::system_error(error, std::generic_category(), "pthread_key_create");
    key_ = key;
}

ThreadLocalKey::~ThreadLocalKey() {
    pthread_key_delete(static_cast<pthread_key_t>(key_));
}

void ThreadLocalKey::set(void* value) const {
    pthread_setspecific(static_cast<pthread_key_t>(key_), value);
}

} // namespace latecu::emulator::platform
