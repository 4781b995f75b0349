// Keeps what global memory held before some blocks wrote to it, so that they can be run again.
#pragma once

#include "../host/footprint.hpp"
#include "../host/observer.hpp"

#include <map>
#include <mutex>
#include <unordered_map>

namespace latecu::ptx {

class UndoLog {
public:
    /// What a Writer throws at an access to a block from `malloc`, which footprints leave out.
    struct CannotUndo {};

    /// Saves each page before one host thread first writes to it. It has to be the first observer.
    class Writer final : public Observer {
    public:
        explicit Writer(UndoLog& log) : log_(log) {}

        void accessed(const Access& access) override;

    private:
        UndoLog& log_;
        std::array<std::uint64_t, 256> saved_{}; ///< The addresses of some pages that are known to be saved.
    };

    /// Puts back the bytes that a footprint has written, and which of them had been written before. Nothing else is
    /// touched, since the host and other launches may be using the bytes between.
    void undo(const Footprint& footprint) const;

private:
    static constexpr std::uint64_t page_size = 4096;

    struct Page {
        std::mutex mutex;
        std::vector<std::byte> bytes; ///< Empty until it has been saved.
        std::array<std::uint64_t, page_size / ByteSet::line_size> marks{};
    };
    struct Saved {
        Allocation allocation;
        std::unordered_map<std::uint64_t, Page> pages; ///< By offset.
    };

    void save(const Allocation& allocation, std::uint64_t page_offset);
    static void restore(const Saved& saved, std::uint64_t line_offset, std::uint64_t bytes);

    std::mutex mutex_;
    std::map<std::uint64_t, Saved> allocations_; ///< By address.
};

} // namespace latecu::ptx
