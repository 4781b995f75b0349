#include "access_shadow.hpp"

namespace latecu::ptx {

const std::array<AccessRecord, Page::size> Page::Plane::no_records{};

void Page::refine(unsigned bytes) {
    const unsigned parts = cell_size() / bytes;
    for (Plane* plane : {&write, &last, &farthest}) {
        std::vector<AccessRecord> finer;
        finer.reserve(plane->records_.size() * parts);
        for (const AccessRecord record : plane->records_)
            finer.insert(finer.end(), parts, record);
        plane->records_ = std::move(finer);
    }
    shift_ = static_cast<unsigned>(std::countr_zero(bytes));
}

void AccessShadow::forget(std::uintptr_t address, std::size_t size) {
    for (const std::uintptr_t end = address + size; address < end; address += max_cell_size) {
        Page& cells = page(address, max_cell_size);
        for (Page::Plane* plane : {&cells.write, &cells.last, &cells.farthest})
            cells.clear(*plane, cells.index_of(address), max_cell_size / cells.cell_size());
    }
}

} // namespace latecu::ptx
