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

/// Some of a gang's lanes, and a range of their numbers.
class Mask {
public:
    static Mask first_lanes(unsigned count) {
        Mask mask;
        for (unsigned i = 0; i < words && count > 64 * i; ++i)
            mask.words_[i] = count - 64 * i >= 64 ? UINT64_MAX : (u64{1} << count % 64) - 1;
        return mask;
    }
    static Mask of_warp(unsigned warp, u32 lanes) {
        Mask mask;
        mask.add(warp, lanes);
        return mask;
    }

    explicit operator bool() const { return (words_[0] | words_[1] | words_[2] | words_[3]) != 0; }
    bool has(unsigned lane) const { return words_[lane / 64] >> lane % 64 & 1; }
    u32 warp(unsigned index) const { return static_cast<u32>(words_[index / 2] >> index % 2 * warp_size); }
    /// A bit for each warp that has a lane in it.
    u32 warps() const {
        u32 found = 0;
        for (unsigned i = 0; i < gang_size / warp_size; ++i)
            found |= u32{warp(i) != 0} << i;
        return found;
    }
    unsigned first() const { return *begin(); }

    void add(unsigned lane) { words_[lane / 64] |= u64{1} << lane % 64; }
    void add(unsigned warp, u32 lanes) { words_[warp / 2] |= u64{lanes} << warp % 2 * warp_size; }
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
    friend bool operator==(const Mask& a, const Mask& b) {
        u64 difference = 0;
        for (unsigned i = 0; i < words; ++i)
            difference |= a.words_[i] ^ b.words_[i];
        return difference == 0;
    }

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
    static constexpr unsigned words = gang_size / 64;
    u64 words_[words]{};
};

} // namespace latecu::ptx
