// The usual kind of Resource, which owns one handle, and the steps from a new handle to the public object that holds
// it.
#pragma once

#include "api/core/resource.hpp"

namespace latecu::detail {

template <class Handle>
Handle only_parameter_of(sys::Result (*sys::Table::*)(Handle));

/// Any function that frees memory may wait for the GPU, so only those known not to count as quick.
template <auto destroyer>
inline constexpr Cost destruction_cost = Cost::blocking;
template <>
inline constexpr Cost destruction_cost<& Driver::EventDestroy_v2> = Cost::quick;
template <>
inline constexpr Cost destruction_cost<& Driver::StreamDestroy_v2> = Cost::quick;
template <>
inline constexpr Cost destruction_cost<& Driver::GraphDestroy> = Cost::quick;
template <>
inline constexpr Cost destruction_cost<& Driver::GraphExecDestroy> = Cost::quick;
template <>
inline constexpr Cost destruction_cost<& Driver::TexObjectDestroy> = Cost::quick;
template <>
inline constexpr Cost destruction_cost<& Driver::SurfObjectDestroy> = Cost::quick;

/// A handle that the driver function `destroyer` destroys. The resource exists before its handle does, so that no
/// failure in between can leak.
template <auto destroyer>
class Owned : public Resource {
public:
    using Resource::Resource;
    using Handle = decltype(only_parameter_of(destroyer));

    Handle handle{};

    void disown() noexcept override { handle = {}; }
    Cost cost() const noexcept override { return destruction_cost<destroyer>; }

protected:
    void destroy() noexcept override {
        if (handle != Handle{})
            call_or_report<destroyer>(handle);
    }
};

/// Calls `creator(&handle, arguments...)` in the context of `parent`, which the result keeps alive.
template <auto creator, auto destroyer, class Parent, class... Args>
Retained<Owned<destroyer>> create(const Parent& parent, Args... arguments) {
    const ContextGuard guard(parent);
    auto resource = make_resource<Owned<destroyer>>(Access::anchor(parent));
    resource->handle = ask<typename Owned<destroyer>::Handle, creator>(arguments...);
    return resource;
}

/// Makes an empty owner the owner of a resource's handle.
template <class T, class R>
void adopt(T& owner, Retained<R> resource) noexcept {
    const auto handle = resource->handle;
    Access::assign(owner, handle, std::move(resource).into_anchor());
}

/// A reference of type Ref to a handle that lives as long as `parent` says. Throws if either is empty.
template <class Ref, class Native, class Parent>
Ref borrow(Native handle, const Parent& parent) {
    if (!parent)
        refuse_empty(Access::noun<Parent>);
    if (handle == Native{})
        refuse("from_native", text("the {} is null", Access::noun<Ref>), sys::error_invalid_handle);
    Ref reference;
    Access::assign(reference, handle, Access::anchor(parent));
    return reference;
}

} // namespace latecu::detail
