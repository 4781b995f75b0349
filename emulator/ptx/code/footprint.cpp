// Finds the source lines behind a footprint, and joins the parts of one.
#include "../host/footprint.hpp"

#include "decoded_kernel.hpp"

namespace latecu::ptx {

std::vector<StackFrame> Footprint::stack_at(const AllocationFootprint& allocation, AllocationFootprint::Use use,
                                            u64 offset) const {
    std::vector<StackFrame> found;
    for (const AllocationFootprint::Reach& reach : allocation.reaches) {
        if (reach.use != use || offset < reach.first || offset >= reach.end)
            continue;
        if (found.empty())
            found = kernel->stack(reach.site);
        else if (!std::ranges::equal(found, kernel->stack(reach.site), is_same_line))
            return {};
    }
    return found;
}

void Footprint::merge(Footprint other) {
    synchronizes |= other.synchronizes;
    for (AllocationFootprint& theirs : other.allocations) {
        const auto own = std::ranges::lower_bound(allocations, theirs.address, {}, &AllocationFootprint::address);
        if (own == allocations.end() || own->address != theirs.address) {
            allocations.insert(own, std::move(theirs));
            continue;
        }
        for (const auto use : AllocationFootprint::uses)
            own->bytes[use] = own->bytes[use] | theirs.bytes[use];
        for (const AllocationFootprint::Reach& reach : theirs.reaches) {
            const auto same = std::ranges::lower_bound(own->reaches, reach.site, {}, &AllocationFootprint::Reach::site);
            if (same == own->reaches.end() || same->site != reach.site)
                own->reaches.insert(same, reach);
            else
                *same = {reach.site, reach.use, std::min(same->first, reach.first), std::max(same->end, reach.end)};
        }
    }
}

} // namespace latecu::ptx
