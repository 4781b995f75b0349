// Seeded random numbers for the trials.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace differential {

/// The same numbers on every platform, which the standard's distributions do not promise. Nor is the order of a
/// call's arguments fixed, so draw each number in a statement of its own.
class Random {
public:
    explicit Random(std::uint64_t seed) : engine_(seed) {}

    std::uint64_t bits() { return engine_(); }
    unsigned below(std::size_t limit) { return static_cast<unsigned>(engine_() % limit); }
    bool one_in(unsigned count) { return below(count) == 0; }

    template <class Items>
    auto pick(const Items& items) {
        return std::begin(items)[below(std::size(items))];
    }
    template <class Item>
    Item pick(std::initializer_list<Item> items) {
        return items.begin()[below(items.size())];
    }

private:
    std::mt19937_64 engine_;
};

} // namespace differential
