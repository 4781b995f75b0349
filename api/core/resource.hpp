// Lifetimes. Behind each owner is a counted Resource, which holds a count on the one that it was built on. Whichever
// order the owners die in, the driver's objects are therefore destroyed children first. reaper.hpp says when.
#pragma once

#include "api/core/guard.hpp"
#include "api/core/reaper.hpp"

#include <atomic>
#include <utility>

namespace latecu {
class StreamBase;
} // namespace latecu

namespace latecu::detail {

/// A count on a resource: std::shared_ptr without the second pointer, so that an Anchor can carry the same count.
template <class R = Resource>
class Shared {
public:
    Shared() = default;

    /// Takes over the count that `resource` was created with.
    static Shared adopt(R* resource) noexcept { return Shared(resource); }

    /// Adds a count. Null is fine.
    static Shared retain(R* resource) noexcept {
        if (resource != nullptr)
            resource->retain();
        return Shared(resource);
    }

    Shared(const Shared& other) noexcept : Shared(retain(other.resource_)) {}
    Shared(Shared&& other) noexcept : resource_(other.release()) {}
    template <class Derived>
    Shared(Shared<Derived> other) noexcept : resource_(other.release()) {}

    Shared& operator=(Shared other) noexcept {
        std::swap(resource_, other.resource_);
        return *this;
    }

    ~Shared() { drop(resource_); }

    R* get() const noexcept { return resource_; }
    R* operator->() const noexcept { return resource_; }
    explicit operator bool() const noexcept { return resource_ != nullptr; }

    [[nodiscard]] R* release() noexcept { return std::exchange(resource_, nullptr); }

    /// Passes the count on to an owner.
    [[nodiscard]] Anchor into_anchor() && noexcept {
        const sys::Context context = resource_->context();
        return {context, release()};
    }

private:
    explicit Shared(R* resource) noexcept : resource_(resource) {}

    R* resource_ = nullptr;
};

/// By itself, a resource destroys nothing and only keeps its parent alive.
class Resource {
public:
    explicit Resource(const Anchor& parent) noexcept;
    Resource(const Resource&) = delete;
    Resource& operator=(const Resource&) = delete;
    virtual ~Resource() = default;

    /// Null for what belongs to a device or to the process rather than to a context.
    sys::Context context() const noexcept { return context_; }

    Resource* parent() const noexcept { return parent_.get(); }

    void retain() noexcept { count_.fetch_add(1, std::memory_order_relaxed); }

    /// For lists that hold no count: adds one, unless the last is already gone.
    bool try_retain() noexcept;

    /// The resource of this one's context, or null if that is foreign.
    virtual Resource* context_resource() noexcept { return parent_ ? parent_->context_resource() : nullptr; }

    /// Forgets the driver's object, which now belongs to the user.
    virtual void disown() noexcept {}

    /// For memory: whether it was allocated in a stream's order, and so cannot be shared with another process.
    virtual bool is_stream_ordered() const noexcept { return false; }

    /// For memory: blocks until the work that latecu knows to be using it is done.
    virtual void wait_until_idle() {}

    /// For memory: hears that `stream` was just given work that uses it.
    virtual void note_use(const StreamBase& /*stream*/) {}

    /// What its end costs. Whoever overrides destroy() must say.
    virtual Cost cost() const noexcept { return Cost::quick; }

    /// Whether its context has been reset since it was made, so that its handle means nothing now.
    bool is_stale() noexcept;

    /// The memory that its end gives back.
    std::size_t held_bytes = 0;

    /// Whether it uses memory of the user's, who may free that as soon as the owner is gone.
    bool uses_lent_memory = false;

protected:
    /// Destroys the driver's object. It runs with the context current, and never in a callback or during a capture.
    virtual void destroy() noexcept {}

    /// Takes the place of destroy() for a stale resource: pool and virtual memory belong to no context.
    virtual void free_what_outlives_a_reset() noexcept {}

    /// Comes just before destroy(), and puts the end off by returning false.
    virtual bool prepare_to_end() noexcept { return true; }

    /// The stream or context that a postponed end is waiting for.
    virtual const void* awaited() const noexcept { return context_; }

    /// Asked after destroy(): whether references to it stay valid, because someone else keeps the driver's object.
    /// It then stays for them to count on, but no longer does anything.
    virtual bool is_still_borrowed() noexcept { return false; }

    /// For disown() of a handle that is a part of its parent, and which the user therefore cannot keep alive.
    void keep_parent_until_exit() noexcept;

    /// For a context: makes all that is in it stale.
    void note_reset() noexcept;

    /// For a context: calls note_reset() if there has been one since the last look.
    virtual void look_for_reset() noexcept {}

private:
    friend class Reaper;

    std::atomic<unsigned> count_{1};
    std::atomic<unsigned> era_;
    sys::Context context_;
    Shared<> parent_;
    Resource* next_dead_ = nullptr;
    /// Set once the count no longer matters: it has reached zero before, or the resource is kept until exit.
    std::atomic<bool> is_spent_{false};
    bool switch_failed_ = false;
};

inline bool is_stream_ordered(const Region& memory) noexcept {
    return memory.anchor.resource != nullptr && memory.anchor.resource->is_stream_ordered();
}

/// Blocks in `entry`, and then ends what died meanwhile. That may include the context, so the guard ends first.
template <auto entry, class T, class... Args>
void wait_in(const T& object, Args... arguments) {
    {
        const ContextGuard guard(object);
        call<entry>(arguments...);
    }
    end_postponed(Cost::blocking);
}

/// Making a resource counts as being as dear as ending it.
template <class R, class... Args>
Shared<R> make_resource(Args&&... arguments) {
    auto resource = Shared<R>::adopt(new R(std::forward<Args>(arguments)...));
    end_postponed(resource->cost());
    return resource;
}

template <class Handle>
Handle only_parameter_of(sys::Result (*sys::Table::*)(Handle));

/// Any function that frees memory may wait for the GPU, so only those known not to count as quick.
template <auto destroyer>
inline constexpr Cost cost_of = Cost::blocking;
template <>
inline constexpr Cost cost_of<& Driver::EventDestroy_v2> = Cost::quick;
template <>
inline constexpr Cost cost_of<& Driver::StreamDestroy_v2> = Cost::quick;
template <>
inline constexpr Cost cost_of<& Driver::GraphDestroy> = Cost::quick;
template <>
inline constexpr Cost cost_of<& Driver::GraphExecDestroy> = Cost::quick;
template <>
inline constexpr Cost cost_of<& Driver::TexObjectDestroy> = Cost::quick;
template <>
inline constexpr Cost cost_of<& Driver::SurfObjectDestroy> = Cost::quick;

/// A handle that one entry of the table destroys. The resource exists before its handle does, so that no failure in
/// between can leak.
template <auto destroyer>
class Owned : public Resource {
public:
    using Resource::Resource;
    using Handle = decltype(only_parameter_of(destroyer));

    Handle handle{};

    void disown() noexcept override { handle = {}; }
    Cost cost() const noexcept override { return cost_of<destroyer>; }

protected:
    void destroy() noexcept override {
        if (handle != Handle{})
            call_or_report<destroyer>(handle);
    }
};

/// Calls `creator(&handle, arguments...)` in the context of `parent`, which the result keeps alive.
template <auto creator, auto destroyer, class Parent, class... Args>
Shared<Owned<destroyer>> create(const Parent& parent, Args... arguments) {
    const ContextGuard guard(parent);
    auto resource = make_resource<Owned<destroyer>>(Access::anchor(parent));
    resource->handle = ask<typename Owned<destroyer>::Handle, creator>(arguments...);
    return resource;
}

/// Makes an empty owner the owner of a resource's handle.
template <class T, class R>
void adopt(T& owner, Shared<R> resource) noexcept {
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
