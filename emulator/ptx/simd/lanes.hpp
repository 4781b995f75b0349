// Lane masks and integer types. A gang is up to eight warps of one block that run each instruction together, with a
// lane for each thread.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace latecu::ptx {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

inline constexpr unsigned warp_size = 32;
/// Enough lanes to hide the cost of dispatching an op, and few enough for the registers to stay in the cache.
inline constexpr unsigned gang_size = 256;
inline constexpr unsigned max_warps_in_block = 32;
inline constexpr u32 whole_warp = UINT32_MAX;

constexpr u64 round_up(u64 value, u64 multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/// Iterates over the positions of the bits that are set.
struct Bits {
    Bits begin() const { return *this; }
    static Bits end() { return {0}; }
    unsigned operator*() const { return static_cast<unsigned>(std::countr_zero(rest)); }
    void operator++() { rest &= rest - 1; }
    bool operator==(const Bits&) const = default;

    u32 rest;
};

/// Each lane's bit. Loops vectorise better with these than with shifts.
inline constexpr std::array<u32, warp_size> lane_bits = [] {
    std::array<u32, warp_size> bits{};
    for (unsigned i = 0; i < warp_size; ++i)
        bits[i] = 1U << i;
    return bits;
}();

/// A set of a gang's lanes. Iterating over it gives their numbers.
class Mask {
public:
    static Mask first_lanes(std::size_t count);
    /// From `first` to just before `end`.
    static Mask between(std::size_t first, std::size_t end) { return first_lanes(end) - first_lanes(first); }
    /// The same 64 lanes over and over.
    static Mask repeating(u64 lanes) {
        return combined([lanes](unsigned) { return lanes; });
    }
    static Mask of_warp(unsigned warp, u32 lanes) {
        Mask mask;
        mask.add(warp, lanes);
        return mask;
    }

    explicit operator bool() const { return (words_[0] | words_[1] | words_[2] | words_[3]) != 0; }
    bool has(unsigned lane) const { return words_[lane / 64] >> lane % 64 & 1; }
    u32 warp(std::size_t index) const { return static_cast<u32>(words_[index / 2] >> index % 2 * warp_size); }
    /// A bit for each warp that has a lane in it.
    u32 warps() const {
        u32 found = 0;
        for (unsigned i = 0; i < gang_size / warp_size; ++i)
            found |= u32{warp(i) != 0} << i;
        return found;
    }
    unsigned count() const {
        int found = 0;
        for (const u64 word : words_)
            found += std::popcount(word);
        return static_cast<unsigned>(found);
    }
    /// `first` and `last` need a mask that is not empty.
    unsigned first() const {
        const auto in = [&](unsigned i) { return 64 * i + static_cast<unsigned>(std::countr_zero(words_[i])); };
        return words_[0] != 0 ? in(0) : words_[1] != 0 ? in(1) : words_[2] != 0 ? in(2) : in(3);
    }
    unsigned last() const {
        const auto in = [&](unsigned i) { return 64 * i + 63 - static_cast<unsigned>(std::countl_zero(words_[i])); };
        return words_[3] != 0 ? in(3) : words_[2] != 0 ? in(2) : words_[1] != 0 ? in(1) : in(0);
    }
    /// Quicker than the iterator.
    template <class Action>
    void for_each(Action action) const {
        for (std::size_t i = 0; i < words; ++i)
            for (u64 rest = words_[i]; rest != 0; rest &= rest - 1)
                action(64 * i + static_cast<unsigned>(std::countr_zero(rest)));
    }

    constexpr void add(unsigned lane) { words_[lane / 64] |= u64{1} << lane % 64; }
    void add(unsigned warp, u32 lanes) { words_[warp / 2] |= u64{lanes} << warp % 2 * warp_size; }
    friend Mask operator|(const Mask& a, const Mask& b) {
        return combined([&](unsigned i) { return a.words_[i] | b.words_[i]; });
    }
    friend Mask operator&(const Mask& a, const Mask& b) {
        return combined([&](unsigned i) { return a.words_[i] & b.words_[i]; });
    }
    friend Mask operator^(const Mask& a, const Mask& b) {
        return combined([&](unsigned i) { return a.words_[i] ^ b.words_[i]; });
    }
    friend Mask operator-(const Mask& a, const Mask& b) {
        return combined([&](unsigned i) { return a.words_[i] & ~b.words_[i]; });
    }
    Mask& operator|=(const Mask& other) { return *this = *this | other; }
    Mask& operator&=(const Mask& other) { return *this = *this & other; }
    Mask& operator-=(const Mask& other) { return *this = *this - other; }
    friend bool operator==(const Mask& a, const Mask& b) { return !(a ^ b); }

    struct End {};
    struct Iterator {
        unsigned operator*() const { return 64 * word + static_cast<unsigned>(std::countr_zero(rest)); }
        void operator++() {
            rest &= rest - 1;
            skip_empty_words();
        }
        bool operator!=(End) const { return rest != 0; }
        void skip_empty_words() {
            while (rest == 0 && ++word < words)
                rest = all[word];
        }

        const u64* all;
        unsigned word;
        u64 rest;
    };
    Iterator begin() const {
        Iterator at{words_, 0, words_[0]};
        at.skip_empty_words();
        return at;
    }
    static End end() { return {}; }

private:
    template <class Word>
    static Mask combined(Word word) {
        Mask mask;
        for (unsigned i = 0; i < words; ++i)
            mask.words_[i] = word(i);
        return mask;
    }

    static constexpr unsigned words = gang_size / 64;
    u64 words_[words]{};
};

inline Mask Mask::first_lanes(std::size_t count) {
    static constexpr auto all = [] {
        std::array<Mask, gang_size + 1> masks{};
        for (unsigned lane = 0; lane < gang_size; ++lane)
            (masks[lane + 1] = masks[lane]).add(lane);
        return masks;
    }();
    return all[count];
}

} // namespace latecu::ptx
