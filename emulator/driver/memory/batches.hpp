// What the functions that take a batch of copies or of prefetches share.
#pragma once

#include "emulator/driver/stream/queue.hpp"

#include <algorithm>
#include <span>

namespace latecu::emulator {

/// The stream for a batch, which can be neither the legacy stream nor captured.
inline std::shared_ptr<Stream> batch_stream(sys::Stream where) {
    auto stream = get_stream(where);
    require(!stream->is_legacy(), "a batch cannot go in the legacy stream");
    require(!stream->capture, sys::error_stream_capture_unsupported, "a batch cannot be captured");
    return stream;
}

/// Settings that each apply to a run of a batch's items: `values[k]` holds from item `firsts[k]` on.
template <class T>
class BatchSettings {
public:
    BatchSettings(const T* values, const std::size_t* firsts, std::size_t count, std::size_t items)
        : values_(&required(values)), firsts_(&required(firsts), count) {
        require(count > 0 && firsts_.front() == 0 && firsts_.back() < items &&
                    std::ranges::adjacent_find(firsts_, std::greater_equal()) == firsts_.end(),
                "the batch is empty, or the indices of its attributes do not rise from 0 within it");
    }

    const T& operator[](std::size_t item) const {
        return values_[std::ranges::upper_bound(firsts_, item) - firsts_.begin() - 1];
    }

private:
    const T* values_;
    std::span<const std::size_t> firsts_;
};

} // namespace latecu::emulator
