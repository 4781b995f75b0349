#include "api/context/context_resource.hpp"

namespace latecu::detail {

ContextResource::ContextResource(sys::Context context) noexcept : Resource({context, nullptr}), handle(context) {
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

Shared<> ContextResource::find(sys::Context context) {
    return Shared<>::adopt(
        List().find([&](ContextResource& one) { return one.handle == context && one.try_retain(); }));
}

} // namespace latecu::detail
