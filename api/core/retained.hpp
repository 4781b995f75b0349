// The counted reference that keeps a Resource alive.
#pragma once

#include <latecu/detail/object.hpp>

#include <utility>

namespace latecu::detail {

/// Like std::shared_ptr, but the count is in the Resource, so that the plain pointer in an Anchor can carry one too.
template <class R = Resource>
class Retained {
public:
    Retained() = default;

    /// Takes over a reference, such as the one that `resource` was created with.
    static Retained adopt(R* resource) noexcept { return Retained(resource); }

    /// Adds a reference. Null is fine.
    static Retained retain(R* resource) noexcept {
        if (resource != nullptr)
            resource->retain();
        return Retained(resource);
    }

    Retained(const Retained& other) noexcept : Retained(retain(other.resource_)) {}
    Retained(Retained&& other) noexcept : resource_(other.release()) {}
    template <class Derived>
    Retained(Retained<Derived> other) noexcept : resource_(other.release()) {}

    Retained& operator=(Retained other) noexcept {
        std::swap(resource_, other.resource_);
        return *this;
    }

    ~Retained() {
        if (resource_ != nullptr)
            drop(resource_);
    }

    R* get() const noexcept { return resource_; }
    R* operator->() const noexcept { return resource_; }
    explicit operator bool() const noexcept { return resource_ != nullptr; }

    [[nodiscard]] R* release() noexcept { return std::exchange(resource_, nullptr); }

    /// Passes the reference on to an owner.
    [[nodiscard]] Anchor into_anchor() && noexcept {
        const sys::Context context = resource_->context();
        return {context, release()};
    }

private:
    explicit Retained(R* resource) noexcept : resource_(resource) {}

    R* resource_ = nullptr;
};

} // namespace latecu::detail
