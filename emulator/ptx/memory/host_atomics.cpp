// Compare-and-swap on 16 bytes, and on words that overlap the edge of an allocation.
#include "host_atomics.hpp"

#include <atomic>

namespace latecu::ptx {

#if defined(__GNUC__) && (defined(__x86_64__) || defined(__aarch64__))
// The older builtin is one instruction or a short loop. The newer ones would need libatomic at run time.
#ifdef __x86_64__
[[gnu::target("cx16"), gnu::noinline]] // Clang 14 would inline it into callers that lack the instruction.
#endif
Bits128
compare_and_swap_128(std::byte* memory, Bits128 expected, Bits128 desired) {
    return std::bit_cast<Bits128>(__sync_val_compare_and_swap(reinterpret_cast<__uint128_t*>(memory),
                                                              std::bit_cast<__uint128_t>(expected),
                                                              std::bit_cast<__uint128_t>(desired)));
}
#else
// Other processors may have no such instruction, so one lock serves every launch.
Bits128 compare_and_swap_128(std::byte* memory, Bits128 expected, Bits128 desired) {
    static constinit std::atomic_flag is_locked;
    while (is_locked.test_and_set())
        is_locked.wait(true);
    auto* const halves = reinterpret_cast<u64*>(memory);
    const std::atomic_ref low(halves[0]), high(halves[1]);
    const Bits128 found{low.load(), high.load()};
    if (found == expected) {
        low = desired[0];
        high = desired[1];
    }
    is_locked.clear();
    is_locked.notify_one();
    return found;
}
#endif

Bits128 exchange_128(std::byte* memory, Bits128 desired) {
    for (Bits128 guess{};;) {
        const Bits128 found = compare_and_swap_128(memory, guess, desired);
        if (found == guess)
            return found;
        guess = found;
    }
}

#ifdef __GNUC__
// The builtins are used directly because the attribute does not reach the functions of std::atomic_ref.
[[gnu::no_sanitize_address]] u32 load_partial_word(const std::byte* word) {
    return __atomic_load_n(reinterpret_cast<const u32*>(word), __ATOMIC_SEQ_CST);
}

[[gnu::no_sanitize_address]] bool compare_exchange_partial_word(std::byte* word, u32& expected, u32 desired) {
    return __atomic_compare_exchange_n(reinterpret_cast<u32*>(word), &expected, desired, true, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}
#else
u32 load_partial_word(const std::byte* word) {
    return std::atomic_ref(*reinterpret_cast<u32*>(const_cast<std::byte*>(word))).load();
}

bool compare_exchange_partial_word(std::byte* word, u32& expected, u32 desired) {
    return std::atomic_ref(*reinterpret_cast<u32*>(word)).compare_exchange_weak(expected, desired);
}
#endif

} // namespace latecu::ptx
