#include "api/context/context_resource.hpp"

namespace latecu::detail {
namespace {

constexpr unsigned long long unknown_id = ~0ULL;
constexpr unsigned long long stopped_id = unknown_id - 1; ///< Between a reset and the restart.

} // namespace

ContextResource::ContextResource(sys::Context context, Resets resets) noexcept
    : Resource({context, nullptr}), handle(context),
      watches_id_(resets == Resets::by_others && has<&Driver::CtxGetId>()) {
    if (watches_id_)
        id_ = ask_id(unknown_id);
    List().add(*this);
}

ContextResource::~ContextResource() {
    // A forked child may have inherited the list locked, and will never look for a context.
    if (!forked())
        List().remove(*this);
}

bool ContextResource::is_still_borrowed() noexcept {
    List().remove(*this);
    return lives_on();
}

ContextResource::Id ContextResource::ask_id(Id otherwise) const noexcept {
    Id id = 0;
    const sys::Result result = try_call<&Driver::CtxGetId>(handle, &id);
    if (result == sys::error_context_is_destroyed)
        return stopped_id;
    return result == sys::success ? id : otherwise;
}

void ContextResource::look_for_reset() noexcept {
    if (const Id known = id_; !watches_id_ || ask_id(known) == known) [[likely]]
        return;
    const std::scoped_lock lock(changing_id_);
    const Id id = ask_id(id_);
    if (id != id_ && id_ != unknown_id) {
        note_reset();
        id_is_new_ = true;
    }
    id_ = id; // Last, since threads that see it go on without the lock.
}

bool ContextResource::has_new_id() noexcept {
    look_for_reset();
    return id_is_new_ && id_is_new_.exchange(false);
}

Shared<> ContextResource::find(sys::Context context) {
    return Shared<>::adopt(
        List().find([&](ContextResource& one) { return one.handle == context && one.try_retain(); }));
}

} // namespace latecu::detail
