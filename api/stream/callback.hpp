// A user's callable as a host node of a graph.
#pragma once

#include "api/core/resource.hpp"

#include <latecu/stream.hpp>

#include <memory>

namespace latecu::detail {

/// A callable that may run any number of times, as a graph's does. Whoever passes it to the driver keeps it alive.
class HostFunction final : public Resource {
public:
    explicit HostFunction(std::unique_ptr<Callback> callback) : Resource({}), callback_(std::move(callback)) {}

    /// A sys::HostFn, whose argument is the HostFunction.
    static void run(void* self) noexcept;

    Cost cost() const noexcept override { return Cost::slow; }

private:
    std::unique_ptr<Callback> callback_;
};

} // namespace latecu::detail
