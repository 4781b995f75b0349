// A bit for each byte of an allocation. Only the pages that are touched take memory.
#pragma once

#include "../../host/byte_set.hpp"
#include "../../simd/lanes.hpp"

#include <algorithm>
#include <unordered_map>

namespace latecu::ptx {

class PagedBits {
public:
    /// Adds some bytes, and says whether any of them was there already.
    bool add(u64 offset, u64 size) {
        u64 before = 0;
        for (const u64 end = offset + size; offset < end;) {
            const u64 first = offset % line_size, count = std::min(line_size - first, end - offset);
            const u64 mask = UINT64_MAX >> (line_size - count) << first;
            u64& line = page(offset / page_size)[offset % page_size / line_size];
            before |= line & mask;
            line |= mask;
            offset += count;
        }
        return before != 0;
    }
    /// Adds the bytes of one line whose bits are set.
    void add_line(u64 line, u64 bytes) { page(line / lines_in_page)[line % lines_in_page] |= bytes; }
    bool has_all(u64 offset, u64 size);
    void clear();
    ByteSet compressed() const;

private:
    static constexpr u64 line_size = ByteSet::line_size, page_size = 16 << 10;
    static constexpr u64 lines_in_page = page_size / line_size;
    using Page = std::array<u64, lines_in_page>;

    Page& page(u64 number) {
        auto& [recent_number, page] = recent_[number % recent_.size()];
        if (recent_number != number || !page) [[unlikely]] {
            page = &find_page(number);
            recent_number = number;
        }
        return *page;
    }
    Page& find_page(u64 number);

    std::unordered_map<u64, Page> pages_;
    std::array<std::pair<u64, Page*>, 32> recent_{};
};

} // namespace latecu::ptx
