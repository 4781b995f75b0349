// The counted reference that keeps a Resource alive.
#pragma once

#include <latecu/detail/object.hpp>

#include <utility>

namespace latecu::detail {

/// Like std::shared_ptr, but the count is in the Resource, so that the plain pointer in an Anchor can carry one too.
template <class R = Resource>
class Shared {
public:
    Shared() = default;

    /// Takes over a reference, such as the one that `resource` was created with.
    static Shared adopt(R* resource) noexcept { return Shared(resource); }

    /// Adds a reference. Null is fine.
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

    ~Shared() {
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
    explicit Shared(R* resource) noexcept : resource_(resource) {}

    R* resource_ = nullptr;
};

} // namespace latecu::detail
