// The pinned memory that a staged copy passes through.
#pragma once

#include "api/core/resource.hpp"
#include "support/host/worker_pool.hpp"

#include <latecu/context.hpp>

namespace latecu::detail {

/// Pages of latecu's own that the driver pins for every context. They stay valid even if other code resets the device.
class Ring final : public Resource {
public:
    /// Null if the system or the driver cannot spare that much.
    static Retained<Ring> make(ContextRef home, std::size_t bytes, WorkerPool& workers);

    Ring(const Anchor& home, std::size_t bytes) noexcept;
    ~Ring() override;

    Cost cost() const noexcept override { return Cost::blocking; }

    std::byte* data() const noexcept { return pages_; }

private:
    void destroy() noexcept override;

    std::byte* pages_;
    std::size_t size_;
    bool registered_ = false;
};

} // namespace latecu::detail
