// Which library is the driver: the order of loading, and what counts as one.
#pragma once

#include "loader/core/search.hpp"

#include <latecu/driver.hpp>

namespace latecu::detail {

/// The oldest driver that the probe accepts.
constexpr int oldest_cuda_version = 11040;

enum class Disabled { no, by_program, by_environment };

/// The plain facts about finding the driver.
struct DriverFacts {
    Disabled disabled = Disabled::no;
    Attempt* attempts = nullptr;     ///< A list that the caller owns.
    const Attempt* chosen = nullptr; ///< One of them; null with no driver.
    void* library = nullptr;
    long process_id = 0; ///< Of the process that looked.
};

/// Whether an open library is latecu's simulated driver.
bool is_simulator(void* library) noexcept;

/// Finds and opens the driver.
DriverFacts find_driver(const DriverOptions& options) noexcept;

/// The facts behind `driver()`, which it calls first.
const DriverFacts& driver_facts() noexcept;

} // namespace latecu::detail
