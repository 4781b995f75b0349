// The bookkeeping of a Resource. Destroying one is in deferred_destruction.cpp.
#include "api/core/resource.hpp"

namespace latecu::detail {

Resource::Resource(const Anchor& parent) noexcept
    : context_(parent.context),
      context_resource_(parent.resource != nullptr ? parent.resource->context_resource_ : nullptr),
      parent_(Retained<>::retain(parent.resource)) {}

void Resource::record_generation() {
    if (context_ == nullptr || context_resource_ == this)
        return;
    // Taking the parent's saves a driver call for each buffer that is made on a stream.
    const bool can_inherit = parent_ && parent_->generation_.context() == context_;
    generation_ = can_inherit ? parent_->generation_ : ContextGeneration::current(context_);
}

bool Resource::try_retain() noexcept {
    unsigned count = references_.load(std::memory_order_relaxed);
    while (count != 0 && !references_.compare_exchange_weak(count, count + 1, std::memory_order_relaxed)) {
    }
    return count != 0;
}

void Resource::keep_until_exit() noexcept {
    // They are listed so that a leak checker sees that this is meant.
    static constinit std::atomic<Resource*> kept{nullptr};
    if (state_.exchange(State::kept_until_exit) != State::kept_until_exit)
        next_in_list_ = kept.exchange(this);
}

void Resource::keep_parent_until_exit() noexcept {
    if (parent() != context_resource())
        parent()->keep_until_exit();
}

void ResourceList::push_back(Resource& resource) noexcept {
    resource.next_in_list_ = nullptr;
    (empty() ? first_ : last_->next_in_list_) = &resource;
    last_ = &resource;
}

void ResourceList::append(const ResourceList& more) noexcept {
    if (more.empty())
        return;
    (empty() ? first_ : last_->next_in_list_) = more.first_;
    last_ = more.last_;
}

void disown(Resource* resource) noexcept {
    if (resource != nullptr)
        resource->disown();
    drop(resource);
}

void refuse_if_stale(const Region& memory, const char* operation) {
    // In a callback or a forked child the driver must not be asked, and the operation is refused for that.
    if (memory.anchor.resource != nullptr && !this_thread.in_callback && !forked() &&
        memory.anchor.resource->is_stale()) [[unlikely]]
        refuse(operation, "other code has reset or destroyed the context that the memory was in; make a new buffer",
               sys::error_context_is_destroyed);
}

} // namespace latecu::detail
