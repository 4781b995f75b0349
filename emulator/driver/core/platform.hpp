// The little that the driver needs from the operating system.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

namespace latecu::emulator::platform {

/// Takes a range of addresses that cannot yet be read or written. Null on failure.
std::byte* reserve(std::size_t size);
/// Makes part of a reserved range usable. It reads as zeros, and costs memory only as it is touched.
bool commit(std::byte* start, std::size_t size);
/// Gives back the memory behind a usable range, which stays usable. Its contents become undefined.
void discard(std::byte* start, std::size_t size);
/// Undoes `commit`.
void decommit(std::byte* start, std::size_t size);
/// Undoes `reserve`.
void release(std::byte* start, std::size_t size);

/// Makes the start of a committed range read as a pattern, while it still costs memory only as it is written. Returns
/// how many bytes that covers, which may be none. `fill` writes the pattern, whose length divides that of a page.
std::size_t fill_on_demand(std::span<std::byte> range, void (*fill)(std::byte* start, std::size_t size));

/// Asks that a usable range be kept in huge pages, which are quicker to fault in and to look up.
void prefer_huge_pages(std::byte* start, std::size_t size);

unsigned process_id();

/// The shortest sleep that the system times accurately; zero if its timer is coarser than a millisecond.
std::chrono::microseconds shortest_sleep();

/// Has these called around each fork, where there is such a thing.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

/// Makes AddressSanitizer, if the program has it, report the host's use of these bytes of a heap block.
void poison(std::byte* start, std::size_t size);

/// A pointer for each thread, which is handed to a function when that thread ends. The function may not block.
class ThreadLocalKey {
public:
    explicit ThreadLocalKey(void (*at_thread_exit)(void*));
    ThreadLocalKey(const ThreadLocalKey&) = delete;
    ThreadLocalKey& operator=(const ThreadLocalKey&) = delete;
    ~ThreadLocalKey();

    void set(void* value) const;

private:
    std::uintptr_t key_;
};

} // namespace latecu::emulator::platform
