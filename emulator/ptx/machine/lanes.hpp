// Sets of threads. A gang is up to eight warps of one block that run each instruction together, a thread to a lane.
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
/// Enough lanes to hide the cost of picking an instruction, and few enough for the registers to stay in the cache.
inline constexpr unsigned gang_size = 256;
inline constexpr unsigned most_warps_in_block = 32;
inline constexpr u32 whole_warp = UINT32_MAX;

constexpr u64 round_up(u64 value, u64 multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/// The numbers of the bits that are set, as a range.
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

/// Some of a gang's lanes, and a range of their numbers.
class Mask {
public:
    static Mask first_lanes(unsigned count) {
        Mask mask;
        for (unsigned i = 0; i < words; ++i)
            mask.words_[i] = count >= (i + 1) * warp_size ? whole_warp
                             : count > i * warp_size      ? (1U << count % warp_size) - 1
                                                          : 0;
        return mask;
    }
    static Mask of_warp(unsigned warp, u32 lanes) {
        Mask mask;
        mask.add(warp, lanes);
        return mask;
    }

    explicit operator bool() const {
        const auto pairs = std::bit_cast<std::array<u64, 4>>(words_);
        return (pairs[0] | pairs[1] | pairs[2] | pairs[3]) != 0;
    }
    bool has(unsigned lane) const { return words_[lane / warp_size] >> lane % warp_size & 1; }
    u32 warp(std::size_t index) const { return words_[index]; }
    /// A bit for each warp that has a lane in it.
    u32 warps() const {
        u32 found = 0;
        for (unsigned i = 0; i < words; ++i)
            found |= u32{words_[i] != 0} << i;
        return found;
    }
    unsigned first() const { return *begin(); }

    void add(unsigned lane) { add(lane / warp_size, 1U << lane % warp_size); }
    void add(unsigned warp, u32 lanes) { words_[warp] |= lanes; }
    Mask& operator|=(const Mask& other) {
        for (unsigned i = 0; i < words; ++i)
            words_[i] |= other.words_[i];
        return *this;
    }
    Mask& operator&=(const Mask& other) {
        for (unsigned i = 0; i < words; ++i)
            words_[i] &= other.words_[i];
        return *this;
    }
    Mask& operator-=(const Mask& other) {
        for (unsigned i = 0; i < words; ++i)
            words_[i] &= ~other.words_[i];
        return *this;
    }
    friend Mask operator|(Mask a, const Mask& b) { return a |= b; }
    friend Mask operator&(Mask a, const Mask& b) { return a &= b; }
    friend Mask operator-(Mask a, const Mask& b) { return a -= b; }
    friend bool operator==(const Mask& a, const Mask& b) { return !((a - b) | (b - a)); }

    struct End {};
    struct Iterator {
        unsigned operator*() const { return warp_size * word + static_cast<unsigned>(std::countr_zero(rest)); }
        void operator++() {
            rest &= rest - 1;
            skip_empty_words();
        }
        bool operator!=(End) const { return rest != 0; }
        void skip_empty_words() {
            while (rest == 0 && ++word < words)
                rest = all[word];
        }

        const u32* all;
        unsigned word;
        u32 rest;
    };
    Iterator begin() const {
        Iterator at{words_, 0, words_[0]};
        at.skip_empty_words();
        return at;
    }
    static End end() { return {}; }

private:
    static constexpr unsigned words = gang_size / warp_size;
    u32 words_[words]{};
};

} // namespace latecu::ptx
