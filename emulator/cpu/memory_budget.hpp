// Keeps the CPU device's allocations within the memory that the host has.
#pragma once

#include "support/host/host.hpp"

namespace latecu::emulator {

/// A system that overcommits gives out memory that it does not have, and kills the process that touches it. So the
/// device asks first, and touches all that it takes at once, which keeps the system's figures true.
class MemoryBudget {
public:
    using Measure = detail::host::Memory (*)();

    explicit MemoryBudget(Measure measure = [] { return detail::host::memory(); }) : measure_(measure) {}

    std::size_t total() const { return measure_().total; }
    /// Less a margin for the rest of the program.
    std::size_t available() const;
    /// Refuses as out of memory unless this much is available.
    void spend(std::size_t bytes);

private:
    Measure measure_;
    std::size_t unmeasured_allowance_ = 0; ///< What may be spent before the next measurement, which is slow.
};

} // namespace latecu::emulator
