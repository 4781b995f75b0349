// The tasks that last used each byte of one allocation or array.
#pragma once

#include "emulator/sim/streams/task.hpp"

#include <functional>

namespace latecu::emulator {

/// Memory that was used alike is kept as one segment, so the size of a history follows the pattern and not the bytes.
class UseHistory {
public:
    /// Calls `visit` with each use of any of these bytes, and an offset that the two have in common. A use may come
    /// more than once.
    void for_each_use(const ptx::ByteSet& bytes, const std::function<void(const TaskUse&, std::uint64_t)>& visit) const;
    /// Drops the uses that the new one stands for: whatever follows it follows them, and conflicts with it if it would
    /// with them.
    void add(const TaskUse& use, const ptx::ByteSet& bytes);

private:
    struct Entry {
        bool operator==(const Entry& other) const {
            return use.task == other.use.task && use.kind == other.use.kind && mask == other.mask;
        }

        TaskUse use;
        std::uint64_t mask; ///< Its bytes in each line of the segment.
    };

    /// Each reaches from its first line, which is its key, to the next segment. The last has no end, and no entries.
    using Segments = std::map<std::uint64_t, std::vector<Entry>>;

    Segments::iterator split_at(std::uint64_t line);

    Segments segments_{{0, {}}};
};

} // namespace latecu::emulator
