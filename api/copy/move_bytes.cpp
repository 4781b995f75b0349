#include "api/copy/move_bytes.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#include <emmintrin.h>
#ifdef __GNUC__
#include <cpuid.h>
#endif

namespace latecu::detail {
namespace {

constexpr std::size_t line = 64;
constexpr std::size_t page = 4096;

/// May point past the end of the memory, which a prefetch does not mind.
const char* ahead(const std::byte* address, std::size_t distance) noexcept {
    return reinterpret_cast<const char*>(reinterpret_cast<std::uintptr_t>(address) + distance);
}

// SSE2 is part of x86-64, and AVX-512 measured no faster.
void stream_line(std::byte* to, const std::byte* from) noexcept {
    const auto* const source = reinterpret_cast<const __m128i*>(from);
    auto* const target = reinterpret_cast<__m128i*>(to);
    _mm_stream_si128(target + 0, _mm_loadu_si128(source + 0));
    _mm_stream_si128(target + 1, _mm_loadu_si128(source + 1));
    _mm_stream_si128(target + 2, _mm_loadu_si128(source + 2));
    _mm_stream_si128(target + 3, _mm_loadu_si128(source + 3));
}

/// CLDEMOTE, which older processors take for a no-op.
void demote_line([[maybe_unused]] const std::byte* address) noexcept {
#ifdef __GNUC__
    asm volatile("cldemote %0" : : "m"(*address));
#endif
}

/// `to` is aligned to a line, and `bytes` is whole lines.
void move_lines(std::byte* to, const std::byte* from, std::size_t bytes, StoreMode stores) noexcept {
    for (std::size_t at = 0; at < bytes; at += line) {
        // The processor's own prefetching stops at the end of each page.
        _mm_prefetch(ahead(from + at, page), _MM_HINT_T1);
        if (stores == StoreMode::non_temporal) {
            stream_line(to + at, from + at);
            continue;
        }
        _mm_prefetch(ahead(to + at, page / 2), _MM_HINT_T0);
        std::memcpy(to + at, from + at, line);
        // A page behind, where the stores have landed.
        if (at >= page)
            demote_line(to + at - page);
    }
    if (stores == StoreMode::demoted)
        for (std::size_t at = bytes - std::min(bytes, page); at < bytes; at += line)
            demote_line(to + at);
}

} // namespace

bool can_demote() noexcept {
#ifdef __GNUC__
    // Asked once, since in a virtual machine CPUID takes microseconds.
    static const bool has_cldemote = [] {
        unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
        return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_CLDEMOTE) != 0;
    }();
    return has_cldemote;
#else
    return false;
#endif
}

void move_bytes(std::byte* to, const std::byte* from, std::size_t bytes, StoreMode stores) noexcept {
    std::size_t moved = 0;
    if (bytes >= 4 * line) {
        const std::size_t head = (line - reinterpret_cast<std::uintptr_t>(to) % line) % line;
        moved = bytes - (bytes - head) % line;
        std::memcpy(to, from, head);
        move_lines(to + head, from + head, moved - head, stores);
    }
    std::memcpy(to + moved, from + moved, bytes - moved);
}

void store_fence() noexcept {
    _mm_sfence();
}

} // namespace latecu::detail

#else

bool latecu::detail::can_demote() noexcept {
    return false;
}

void latecu::detail::move_bytes(std::byte* to, const std::byte* from, std::size_t bytes,
                                StoreMode /*stores*/) noexcept {
    std::memcpy(to, from, bytes);
}

void latecu::detail::store_fence() noexcept {}

#endif
