// Shadow memory for the `init` check, which finds reads of bytes that have never been written.
//
// Copies, fills and kernels say what they write. The host and stand-ins write through plain pointers, so memory starts
// filled with a poison word, and a word that no longer holds it counts as written.
#include "emulator/driver/memory/storage.hpp"
#include "emulator/sim/checks.hpp"
#include "emulator/sim/simulator.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace latecu::emulator {
namespace {

// Filling an allocation makes it cost all its size.
constexpr std::size_t largest_recorded = std::size_t{256} << 20;

// Real data is unlikely to hold it, and it is a NaN as two floats or one double.
constexpr std::size_t word_size = 8;
constexpr unsigned char poison[word_size] = {0xCD, 0x91, 0xF7, 0xFF, 0xCD, 0xA3, 0xFD, 0xFF};

/// A bit for each byte.
class Shadow final : public WriteTracker {
public:
    explicit Shadow(std::span<std::byte> memory)
        : memory_(memory), written_bits_((memory.size() + word_size - 1) / word_size) {
        fill_with_poison(0, memory.size());
    }

    void mark(const std::byte* data, std::size_t size) override {
        for_each_word(data, size, [&](std::size_t word, std::uint8_t bytes) {
            if (bytes == 0xFF)
                written_bits_[word].store(bytes, relaxed);
            else if ((written_bits_[word].load(relaxed) & bytes) != bytes)
                written_bits_[word].fetch_or(bytes, relaxed);
        });
    }

    std::size_t missing(const std::byte* data, std::size_t size) const override {
        std::size_t count = 0;
        for_each_word(data, size, [&](std::size_t word, std::uint8_t bytes) {
            const std::uint8_t marked = written_bits_[word].load(relaxed);
            if (const auto unmarked = static_cast<std::uint8_t>(bytes & ~marked);
                unmarked != 0 && is_poison(word, marked))
                count += static_cast<std::size_t>(std::popcount(unmarked));
        });
        return count;
    }

    void forget(std::byte* data, std::size_t size) override {
        for_each_word(data, size, [&](std::size_t word, std::uint8_t) { written_bits_[word].store(0, relaxed); });
        fill_with_poison(static_cast<std::size_t>(data - memory_.data()),
                         (size + word_size - 1) / word_size * word_size);
    }

private:
    static constexpr auto relaxed = std::memory_order_relaxed;

    template <class Visit>
    void for_each_word(const std::byte* data, std::size_t size, Visit visit) const {
        const auto start = static_cast<std::size_t>(data - memory_.data());
        for (std::size_t at = start, end = std::min(start + size, memory_.size()); at < end;) {
            const std::size_t first = at % word_size, count = std::min(word_size - first, end - at);
            visit(at / word_size, static_cast<std::uint8_t>(((1U << count) - 1) << first));
            at += count;
        }
    }

    // Whether the unmarked bytes of a word still hold the poison. A last word of one or two bytes could match by
    // chance, so it counts only if the word before matches too.
    bool is_poison(std::size_t word, std::uint8_t marked) const {
        const std::size_t count = std::min(word_size, memory_.size() - word * word_size);
        for (std::size_t i = 0; i < count; ++i)
            if (!(marked >> i & 1) && memory_[word * word_size + i] != std::byte{poison[i]})
                return false;
        return count > 2 || word == 0 || is_poison(word - 1, written_bits_[word - 1].load(relaxed));
    }

    // The offset is that of a word.
    void fill_with_poison(std::size_t offset, std::size_t size) {
        std::byte* const start = memory_.data() + offset;
        std::memcpy(start, poison, std::min(size, word_size));
        for (std::size_t done = word_size; done < size; done *= 2)
            std::memcpy(start + done, start, std::min(done, size - done));
    }

    std::span<std::byte> memory_;
    std::vector<std::atomic<std::uint8_t>> written_bits_;
};

} // namespace

void Simulator::poison_memory(std::span<std::byte> fresh) {
    if (fresh.size() <= largest_on_heap)
        std::memset(fresh.data(), 0xCD, fresh.size());
}

std::shared_ptr<WriteTracker> Simulator::track_writes(std::span<std::byte> fresh) {
    if (!singleton<CheckSettings>().checks.init || fresh.size() > largest_recorded)
        return nullptr;
    return std::make_shared<Shadow>(fresh);
}

} // namespace latecu::emulator
