// Batches of operations on the words of memory that streams write and wait on.
#pragma once

#include "emulator/driver/stream/queue.hpp"

#include <span>

namespace latecu::emulator {

/// The parameters of a batch's work.
struct Batch {
    sys::BatchMemOpNodeParams_v2 params() const {
        return {context, static_cast<unsigned>(operations.size()), operations.data(), 0};
    }

    sys::Context context;
    mutable std::vector<sys::StreamBatchMemOpParams> operations; ///< The driver's interface has no `const` for them.
};

Work batch_work(const Context& context, std::span<const sys::StreamBatchMemOpParams> operations);

} // namespace latecu::emulator
