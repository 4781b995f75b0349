#include "api/context_resource.hpp"

#include "api/immortal.hpp"

#include <mutex>

namespace latecu::detail {
namespace {

std::mutex& list_mutex() noexcept {
    static Immortal<std::mutex> mutex;
    return *mutex;
}

ContextResource* list_head = nullptr;

} // namespace

ContextResource::ContextResource(sys::Context context) noexcept : Resource({context, nullptr}), handle(context) {
    const std::scoped_lock lock(list_mutex());
    next_ = std::exchange(list_head, this);
}

ContextResource::~ContextResource() {
    // A forked child may have inherited the mutex locked, and will never look for a context.
    if (forked())
        return;
    const std::scoped_lock lock(list_mutex());
    ContextResource** link = &list_head;
    while (*link != this)
        link = &(*link)->next_;
    *link = next_;
}

Shared<> ContextResource::find(sys::Context context) {
    const std::scoped_lock lock(list_mutex());
    for (ContextResource* resource = list_head; resource != nullptr; resource = resource->next_)
        if (resource->handle == context && resource->try_retain())
            return Shared<>::adopt(resource);
    return {};
}

} // namespace latecu::detail
