// The resource behind a context of any kind.
#pragma once

#include "api/core/resource.hpp"
#include "support/listed.hpp"

#include <mutex>

namespace latecu::detail {

/// Each one is listed, so that a native handle leads back to it.
class ContextResource : public Resource, public Listed<ContextResource> {
public:
    enum class Resets { never, by_others };

    explicit ContextResource(sys::Context context, Resets resets = Resets::never) noexcept;
    ~ContextResource() override;

    /// The live resource for a handle, or null if the context is foreign.
    static Shared<> find(sys::Context context);

    Resource* context_resource() noexcept override { return this; }
    Cost cost() const noexcept override { return Cost::blocking; }

    const sys::Context handle;

protected:
    /// Whether the context has survived destroy(), in someone else's hands.
    virtual bool lives_on() noexcept = 0;

    /// Whether the id has changed since this was last asked. Never so before CUDA 12.0.
    bool has_new_id() noexcept;

private:
    using Id = unsigned long long;

    bool is_still_borrowed() noexcept override;
    void look_for_reset() noexcept override;

    /// Unlike the handle, it changes with a reset. If the driver will not say, this is `otherwise`.
    Id ask_id(Id otherwise) const noexcept;

    std::atomic<Id> id_{0};
    bool watches_id_;
    std::atomic<bool> id_is_new_{false};
    std::mutex changing_id_;
};

} // namespace latecu::detail
