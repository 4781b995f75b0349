#include "paged_bits.hpp"

namespace latecu::ptx {

PagedBits::Page& PagedBits::find_page(u64 number) {
    return pages_[number];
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
