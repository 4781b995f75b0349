#include "api/core/resource.hpp"

namespace latecu::detail {
namespace {

/// How many resets of a context have been noticed.
std::atomic<unsigned> era{0};

} // namespace

Resource::Resource(const Anchor& parent) noexcept
    : context_(parent.context), parent_(Shared<>::retain(parent.resource)) {
    // Noticed any later, an earlier reset would count against this resource too.
    if (Resource* const home = parent_ ? parent_->context_resource() : nullptr)
        home->look_for_reset();
    era_ = era.load();
}

bool Resource::try_retain() noexcept {
    unsigned count = count_.load(std::memory_order_relaxed);
    while (count != 0 && !count_.compare_exchange_weak(count, count + 1, std::memory_order_relaxed)) {
    }
    return count != 0;
}

bool Resource::is_stale() noexcept {
    Resource* const home = context_resource();
    if (home == nullptr || home == this)
        return false;
    home->look_for_reset();
    return era_ < home->era_;
}

void Resource::note_reset() noexcept {
    era_ = ++era;
}

void disown(Resource* resource) noexcept {
    if (resource != nullptr)
        resource->disown();
    drop(resource);
}

} // namespace latecu::detail
