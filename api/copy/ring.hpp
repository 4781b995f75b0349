// The pinned memory that a staged copy passes through.
#pragma once

#include "api/copy/crew.hpp"
#include "api/core/resource.hpp"

#include <latecu/context.hpp>

namespace latecu::detail {

/// Pages of latecu's own that the driver pins for every context. They stay valid even if other code resets the device.
class Ring final : public Resource {
public:
    /// Null if the system or the driver cannot spare that much. The crew's desk must be free.
    static Shared<Ring> make(ContextRef home, std::size_t bytes, Crew& crew, std::size_t desk);

    Ring(const Anchor& home, std::size_t bytes) noexcept;
    ~Ring() override;

    Cost cost() const noexcept override { return Cost::blocking; }

    std::size_t size() const noexcept { return size_; }

    /// The next `bytes`, which must divide size(). Going round, from copy to copy too, gives the cores time to
    /// drop what they read: the GPU writes at less than half its speed to memory that is still in their caches.
    std::byte* take(std::size_t bytes) noexcept;

private:
    void destroy() noexcept override;

    std::byte* pages_;
    std::size_t size_;
    std::size_t next_ = 0;
    bool registered_ = false;
};

} // namespace latecu::detail
