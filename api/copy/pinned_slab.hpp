// One allocation of the pinned memory that staged copies pass through.
#pragma once

#include "api/core/resource.hpp"
#include "support/host/worker_pool.hpp"

#include <latecu/context.hpp>

namespace latecu::detail {

/// Pages of latecu's own that the driver pins for every context. A reset of the device unpins them, but frees nothing.
class PinnedSlab final : public Resource {
public:
    /// Null if the system or the driver cannot spare that much.
    static Retained<PinnedSlab> make(ContextRef home, std::size_t bytes, WorkerPool& workers);

    PinnedSlab(const Anchor& home, std::size_t bytes) noexcept;
    ~PinnedSlab() override;

    Cost cost() const noexcept override { return Cost::blocking; }

    std::byte* data() const noexcept { return pages_; }

private:
    void destroy() noexcept override;

    std::byte* pages_;
    std::size_t size_;
    bool registered_ = false;
};

} // namespace latecu::detail
