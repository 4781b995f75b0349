// Takes storage from the heap or from pages, with an unused gap after it.
#include "emulator/driver/memory/storage.hpp"
#include "emulator/driver/core/personality.hpp"
#include "emulator/driver/core/platform.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

// It is aligned by hand, because glibc does not reuse what its own aligned blocks leave.
std::shared_ptr<std::byte> from_heap(std::size_t size) {
    const std::size_t whole = size + gap_after(size) + allocation_alignment;
    const std::shared_ptr<std::byte[]> block(new std::byte[whole]);
    const std::size_t before = (0 - reinterpret_cast<std::uintptr_t>(block.get())) % allocation_alignment;
    platform::poison(block.get(), before);
    platform::poison(block.get() + before + size, whole - before - size);
    return {block, block.get() + before};
}

std::shared_ptr<std::byte> from_pages(std::size_t size) {
    constexpr const char* no_room = "the host has no room for the device's memory";
    const std::size_t whole = size + gap_after(size);
    std::byte* pages = whole > size ? platform::reserve(whole) : nullptr;
    require(pages != nullptr, sys::error_out_of_memory, no_room);
    std::shared_ptr<std::byte> storage(pages, [whole](std::byte* start) { platform::release(start, whole); });
    require(platform::commit(pages, size), sys::error_out_of_memory, no_room);
    return storage;
}

std::shared_ptr<std::byte> claim(std::size_t size) {
    auto storage = make_untouched_storage(size);
    personality().commit_memory({storage.get(), size});
    return storage;
}

} // namespace

std::size_t gap_after(std::size_t size) {
    return std::clamp<std::size_t>(size, 2 << 10, 1 << 30);
}

std::shared_ptr<std::byte> make_untouched_storage(std::size_t size) {
    return size <= largest_on_heap ? from_heap(size) : from_pages(size);
}

std::shared_ptr<std::byte> make_storage(std::size_t size) {
    auto storage = claim(size);
    personality().poison_memory({storage.get(), size});
    return storage;
}

std::shared_ptr<std::byte> make_zeros(std::size_t size) {
    auto storage = claim(size);
    if (size <= largest_on_heap)
        std::fill_n(storage.get(), size, std::byte{});
    return storage;
}

} // namespace latecu::emulator
