// The resource behind a context of any kind.
#pragma once

#include "api/core/resource.hpp"
#include "support/listed.hpp"

namespace latecu::detail {

/// Each one is listed, so that a native handle leads back to it.
class ContextResource : public Resource, public Listed<ContextResource> {
public:
    explicit ContextResource(sys::Context context) noexcept;
    ~ContextResource() override;

    /// The live resource for a handle, or null if the context is foreign.
    static Shared<> find(sys::Context context);

    Resource* context_resource() noexcept override { return this; }
    Cost cost() const noexcept override { return Cost::blocking; }

    const sys::Context handle;

protected:
    /// Whether the context has survived destroy(), in someone else's hands.
    virtual bool lives_on() noexcept = 0;

private:
    bool is_still_borrowed() noexcept override;
};

} // namespace latecu::detail
