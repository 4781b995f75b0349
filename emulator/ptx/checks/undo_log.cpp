#include "undo_log.hpp"

#include <algorithm>
#include <utility>

namespace latecu::ptx {
namespace {

using std::uint64_t;
constexpr uint64_t line_size = ByteSet::line_size;

} // namespace

void UndoLog::Writer::accessed(const Access& access) {
    if (access.allocation.is_heap_block)
        throw CannotUndo{};
    if (access.is_shared || access.kind == Access::Kind::read)
        return;
    access.for_each_range([&](uint64_t offset, uint64_t size) {
        for (uint64_t page = offset - offset % page_size; page < offset + size; page += page_size) {
            const uint64_t address = access.allocation.address + page;
            if (std::exchange(saved_[address / page_size % saved_.size()], address) != address)
                log_.save(access.allocation, page);
        }
    });
}

void UndoLog::save(const Allocation& allocation, uint64_t page_offset) {
    if (page_offset >= allocation.size) // A word may lie partly outside.
        return;
    std::unique_lock lock(mutex_);
    Saved& saved = allocations_[allocation.address];
    saved.allocation = allocation;
    Page& page = saved.pages[page_offset];
    lock.unlock();

    const std::lock_guard saving(page.mutex);
    if (!page.bytes.empty())
        return;
    const std::byte* const start = allocation.data + page_offset;
    page.bytes.assign(start, start + std::min(page_size, allocation.size - page_offset));
    for (uint64_t at = 0; allocation.written && at < page.bytes.size(); at += line_size)
        page.marks[at / line_size] = allocation.written->marks(start + at);
}

void UndoLog::undo(const Footprint& footprint) const {
    for (const AllocationFootprint& each : footprint.allocations)
        for (const auto use : {AllocationFootprint::write, AllocationFootprint::atomic_write})
            for (const ByteSet::Run& run : each.bytes[use].runs())
                for (uint64_t line = run.first; line < run.end; ++line)
                    restore(allocations_.at(each.address), line * line_size, run.mask);
}

void UndoLog::restore(const Saved& saved, uint64_t line_offset, uint64_t bytes) {
    const Allocation& allocation = saved.allocation;
    if (line_offset >= allocation.size)
        return;
    const uint64_t in_page = line_offset % page_size;
    const Page& page = saved.pages.at(line_offset - in_page);
    for (uint64_t i = 0; i < std::min(line_size, allocation.size - line_offset); ++i)
        if (bytes >> i & 1)
            allocation.data[line_offset + i] = page.bytes[in_page + i];
    if (allocation.written)
        allocation.written->unmark(allocation.data + line_offset, bytes & ~page.marks[in_page / line_size]);
}

} // namespace latecu::ptx
