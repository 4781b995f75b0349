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

    const sys::Context handle;
};

} // namespace latecu::detail
