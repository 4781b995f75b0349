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
    static Mask first_lanes(std::size_t count) {
        static constexpr auto all = [] {
            std::array<Mask, gang_size + 1> masks{};
            for (unsigned lane = 0; lane < gang_size; ++lane)
                (masks[lane + 1] = masks[lane]).words_[lane / warp_size] |= 1U << lane % warp_size;
            return masks;
        }();
        return all[count];
    }
    /// From `first` to just before `end`.
    static Mask between(std::size_t first, std::size_t end) { return first_lanes(end) - first_lanes(first); }
    /// The same 64 lanes over and over.
    static Mask repeating(u64 lanes) { return std::bit_cast<Mask>(Quarters{lanes, lanes, lanes, lanes}); }
    static Mask of_warp(unsigned warp, u32 lanes) {
        Mask mask;
        mask.add(warp, lanes);
        return mask;
    }

    explicit operator bool() const {
        const Quarters all = quarters();
        return (all[0] | all[1] | all[2] | all[3]) != 0;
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
    unsigned count() const {
        int found = 0;
        for (const u64 quarter : quarters())
            found += std::popcount(quarter);
        return static_cast<unsigned>(found);
    }
    /// These two are for a mask that is not empty.
    unsigned first() const {
        const Quarters all = quarters();
        const unsigned i = all[0] != 0 ? 0 : all[1] != 0 ? 1 : all[2] != 0 ? 2 : 3;
        return 64 * i + static_cast<unsigned>(std::countr_zero(all[i]));
    }
    unsigned last() const {
        const Quarters all = quarters();
        const unsigned i = all[3] != 0 ? 3 : all[2] != 0 ? 2 : all[1] != 0 ? 1 : 0;
        return 64 * i + 63 - static_cast<unsigned>(std::countl_zero(all[i]));
    }
    /// Quicker than the iterator.
    template <class Action>
    void for_each(Action action) const {
        const Quarters all = quarters();
        for (std::size_t i = 0; i < all.size(); ++i)
            for (u64 rest = all[i]; rest != 0; rest &= rest - 1)
                action(64 * i + static_cast<unsigned>(std::countr_zero(rest)));
    }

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
    Mask& operator^=(const Mask& other) {
        for (unsigned i = 0; i < words; ++i)
            words_[i] ^= other.words_[i];
        return *this;
    }
    friend Mask operator^(Mask a, const Mask& b) { return a ^= b; }
    friend Mask operator|(Mask a, const Mask& b) { return a |= b; }
    friend Mask operator&(Mask a, const Mask& b) { return a &= b; }
    friend Mask operator-(Mask a, const Mask& b) { return a -= b; }
    friend bool operator==(const Mask& a, const Mask& b) { return !(a ^ b); }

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
    using Quarters = std::array<u64, 4>;
    Quarters quarters() const { return std::bit_cast<Quarters>(words_); }

    static constexpr unsigned words = gang_size / warp_size;
    u32 words_[words]{};
};

} // namespace latecu::ptx
