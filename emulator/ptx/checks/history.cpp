#include "history.hpp"

#include <algorithm>

namespace latecu::ptx {

History::Recent History::open(std::uintptr_t number, unsigned size) {
    std::vector<Cell>& page = pages_[number];
    if (const std::size_t needed = page_size / size; page.size() < needed) {
        std::vector<Cell> finer(needed);
        for (std::size_t i = 0; i < page.size(); ++i)
            std::fill_n(&finer[i * (needed / page.size())], needed / page.size(), page[i]);
        page = std::move(finer);
    }
    return {number, page.data(), static_cast<unsigned>(std::countr_zero(page_size / page.size()))};
}

void History::forget(const std::byte* data, std::size_t size) {
    for (std::size_t offset = 0; offset < size; offset += widest_cell)
        std::ranges::fill(cells(data + offset, widest_cell), Cell{});
}

} // namespace latecu::ptx
