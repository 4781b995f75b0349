// A set of byte offsets that is small when they follow a pattern.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace latecu::ptx {

/// It is a run-length encoded bitmap. A range takes at most three runs, and so does every other element of one.
class ByteSet {
public:
    /// The bytes that one word of the bitmap stands for.
    static constexpr std::uint64_t line_size = 64;

    /// The lines from `first` up to `end` each have the bytes whose bits are set in `mask`.
    struct Run {
        bool operator==(const Run&) const = default;

        std::uint64_t first = 0, end = 0, mask = 0;
    };

    /// Takes constant time if no byte of the set lies after `offset`, and otherwise as long as a union.
    void add(std::uint64_t offset, std::uint64_t size);
    /// The run may not start before the last line that the set has bytes in.
    void append(Run run);

    bool empty() const { return runs_.empty(); }
    bool contains(std::uint64_t offset) const;
    /// The lowest offset of a set that is not empty.
    std::uint64_t front() const;
    /// How many bytes it has.
    std::uint64_t size() const;
    std::span<const Run> runs() const { return runs_; }

    /// The lowest offset that is in both sets. Its cost grows with the smaller one.
    std::optional<std::uint64_t> first_common(const ByteSet& other) const;
    friend ByteSet operator|(const ByteSet& a, const ByteSet& b);
    friend ByteSet operator&(const ByteSet& a, const ByteSet& b);
    friend ByteSet operator-(const ByteSet& a, const ByteSet& b);
    bool operator==(const ByteSet&) const = default;

private:
    std::vector<Run> runs_; ///< In rising order, and each as long as it can be. No mask is 0.
};

} // namespace latecu::ptx
