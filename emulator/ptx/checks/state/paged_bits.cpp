#include "paged_bits.hpp"

namespace latecu::ptx {

PagedBits::Page& PagedBits::find_page(u64 number) {
    return pages_[number];
}

bool PagedBits::has_all(u64 offset, u64 size) {
    for (const u64 end = offset + size; offset < end;) {
        const u64 first = offset % line_size, count = std::min(line_size - first, end - offset);
        if ((~page(offset / page_size)[offset % page_size / line_size] >> first << (line_size - count)) != 0)
            return false;
        offset += count;
    }
    return true;
}

void PagedBits::clear() {
    for (auto& [number, page] : pages_)
        page = {};
}

ByteSet PagedBits::compressed() const {
    std::vector<u64> numbers;
    numbers.reserve(pages_.size());
    for (const auto& [number, page] : pages_)
        numbers.push_back(number);
    std::ranges::sort(numbers);
    ByteSet set;
    for (const u64 number : numbers) {
        const Page& lines = pages_.at(number);
        for (u64 first = 0, end = 0; first < lines.size(); first = end) {
            while (end < lines.size() && lines[end] == lines[first])
                ++end;
            set.append({number * lines.size() + first, number * lines.size() + end, lines[first]});
        }
    }
    return set;
}

} // namespace latecu::ptx
