#include "history.hpp"

namespace latecu::ptx {

const std::array<Stamp, Page::size> Page::Plane::blank{};

void Page::refine(unsigned bytes) {
    const unsigned parts = cell_size() / bytes;
    for (Plane* plane : {&write, &last, &distant}) {
        std::vector<Stamp> finer;
        finer.reserve(plane->stamps_.size() * parts);
        for (const Stamp stamp : plane->stamps_)
            finer.insert(finer.end(), parts, stamp);
        plane->stamps_ = std::move(finer);
    }
    shift_ = static_cast<unsigned>(std::countr_zero(bytes));
}

void History::forget(std::uintptr_t address, std::size_t size) {
    for (const std::uintptr_t end = address + size; address < end; address += widest_cell) {
        Page& cells = page(address, widest_cell);
        for (Page::Plane* plane : {&cells.write, &cells.last, &cells.distant})
            cells.clear(*plane, cells.index_of(address), widest_cell / cells.cell_size());
    }
}

} // namespace latecu::ptx
