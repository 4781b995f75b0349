// Shadow memory for the `init` check, which finds reads of bytes that have never been written.
//
// Copies, fills and kernels say what they write. The host and stand-ins write through plain pointers, so memory starts
// filled with poison, and a word that no longer holds it counts as written.
#include "emulator/driver/core/platform.hpp"
#include "emulator/driver/memory/storage.hpp"
#include "emulator/sim/checks.hpp"
#include "emulator/sim/simulator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace latecu::emulator {
namespace {

// Real data is unlikely to hold it twice in a row. It is a NaN as a float, and two are one as a double.
constexpr std::array poison{std::byte{0xCD}, std::byte{0x91}, std::byte{0xF7}, std::byte{0xFF}};
constexpr std::size_t word_size = 8, line_size = 64;
// Filling memory makes it cost all its size, so larger allocations are filled as they are touched.
constexpr std::size_t largest_filled_at_once = std::size_t{64} << 20;

bool starts_with_poison(const std::byte* bytes) {
    return std::memcmp(bytes, poison.data(), poison.size()) == 0;
}

void fill_with_poison(std::byte* start, std::size_t size) {
    std::memcpy(start, poison.data(), std::min(size, poison.size()));
    for (std::size_t done = poison.size(); done < size; done *= 2)
        std::memcpy(start + done, start, std::min(done, size - done));
}

/// A bit for each byte.
class Shadow final : public WriteTracker {
public:
    explicit Shadow(std::span<std::byte> memory)
        : memory_(memory), bits_(make_zeros((memory.size() / line_size + 1) * sizeof(std::uint64_t))) {
        const std::size_t done =
            memory.size() > largest_filled_at_once ? platform::fill_on_demand(memory, fill_with_poison) : 0;
        fill_with_poison(memory.data() + done, memory.size() - done);
    }

    void mark(const std::byte* data, std::size_t size) override {
        for_each_line(data, size, [&](std::size_t line, std::uint64_t bytes) {
            if (bytes == UINT64_MAX)
                bits(line).store(bytes, std::memory_order_release);
            else if ((bits(line).load(std::memory_order_relaxed) & bytes) != bytes)
                bits(line).fetch_or(bytes);
        });
    }

    std::size_t missing(const std::byte* data, std::size_t size) const override {
        std::size_t count = 0;
        for_each_line(data, size, [&](std::size_t line, std::uint64_t bytes) {
            if ((bytes & ~bits(line).load(std::memory_order_relaxed)) != 0)
                count += missing_in_line(line, bytes);
        });
        return count;
    }

    std::uint64_t marks(const std::byte* line) const override { return bits(offset_of(line) / line_size); }
    void unmark(const std::byte* line, std::uint64_t bytes) override { bits(offset_of(line) / line_size) &= ~bytes; }

    // Unwritten bytes bring their poison with them, even by way of pageable memory or an array.
    void mark_copied(const std::byte* to, const std::byte* from, std::size_t size,
                     const WriteTracker* source) override {
        mark(to, size);
        const std::size_t unit = source ? poison.size() : word_size;
        for (std::size_t at = (0 - offset_of(to)) % unit; at + unit <= size; at += unit)
            if (starts_with_poison(to + at) &&
                (source ? source->missing(from + at, unit) == unit : starts_with_poison(to + at + poison.size())))
                clear(to + at, unit);
    }

    void forget(std::byte* data, std::size_t size) override {
        const std::size_t whole_words = (size + word_size - 1) / word_size * word_size;
        clear(data, whole_words);
        fill_with_poison(data, whole_words);
    }

private:
    std::size_t offset_of(const std::byte* data) const { return static_cast<std::size_t>(data - memory_.data()); }
    std::atomic_ref<std::uint64_t> bits(std::size_t line) const {
        return std::atomic_ref(reinterpret_cast<std::uint64_t*>(bits_.get())[line]);
    }
    std::uint8_t marks_of_word(std::size_t word) const {
        return static_cast<std::uint8_t>(bits(word / 8) >> word % 8 * word_size);
    }

    template <class Visit>
    void for_each_line(const std::byte* data, std::size_t size, Visit visit) const {
        for (std::size_t at = offset_of(data), end = std::min(at + size, memory_.size()); at < end;) {
            const std::size_t first = at % line_size, count = std::min(line_size - first, end - at);
            visit(at / line_size, UINT64_MAX >> (line_size - count) << first);
            at += count;
        }
    }

    void clear(const std::byte* data, std::size_t size) {
        for_each_line(data, size, [&](std::size_t line, std::uint64_t bytes) { bits(line) &= ~bytes; });
    }

    std::size_t missing_in_line(std::size_t line, std::uint64_t bytes) const {
        std::size_t count = 0;
        for (std::size_t word = line * 8; bytes != 0; ++word, bytes >>= word_size)
            if (const auto unmarked = static_cast<std::uint8_t>(bytes & ~marks_of_word(word));
                unmarked != 0 && is_poison(word))
                count += static_cast<std::size_t>(std::popcount(unmarked));
        return count;
    }

    // Whether the unmarked bytes of a word still hold the poison. Kernels mark a byte before they change it, so the
    // marks are read last. A last word of one or two bytes could match by chance, so it counts only if the word before
    // matches too.
    bool is_poison(std::size_t word) const {
        const std::size_t count = std::min(word_size, memory_.size() - word * word_size);
        for (std::size_t i = 0; i < count; ++i)
            if (memory_[word * word_size + i] != poison[i % poison.size()] && !(marks_of_word(word) >> i & 1))
                return false;
        return count > 2 || word == 0 || is_poison(word - 1);
    }

    std::span<std::byte> memory_;
    std::shared_ptr<std::byte> bits_;
};

} // namespace

void Simulator::poison_memory(std::span<std::byte> fresh) {
    if (fresh.size() <= largest_on_heap)
        std::memset(fresh.data(), 0xCD, fresh.size());
}

std::shared_ptr<WriteTracker> Simulator::track_writes(std::span<std::byte> fresh) {
    if (!singleton<CheckSettings>().checks.init)
        return nullptr;
    return std::make_shared<Shadow>(fresh);
}

} // namespace latecu::emulator
