// Settings for staging: the way copy() speeds up large copies of ordinary host memory. See docs/copies.md.
#pragma once

#include <cstddef>

namespace latecu {

struct StagingOptions {
    /// Whether to stage at all. LATECU_STAGING=0 in the environment turns it off whatever this says.
    bool enabled = true;
    /// The most threads that work on a copy, the calling one included. The process's CPU affinity and quota lower it
    /// further. With fewer than two, nothing is staged.
    std::size_t max_threads = 12;
    /// The most host memory to pin. It comes 32 MiB at a time, or what this allows, and the copies in progress
    /// share it. With less than 1 MiB, nothing is staged.
    std::size_t max_pinned_bytes = std::size_t{128} << 20;

    friend bool operator==(const StagingOptions&, const StagingOptions&) = default;
};

/// What staging holds now. All of it comes on demand, and goes with configure_staging() or release_primary_context().
struct StagingUsage {
    std::size_t worker_threads = 0;
    std::size_t pinned_bytes = 0;
    /// The copies that they have served.
    std::size_t copies = 0;

    friend bool operator==(const StagingUsage&, const StagingUsage&) = default;
};

/// Replaces the options, at any time and from any thread. Copies in progress finish under the old ones.
void configure_staging(const StagingOptions& options);

StagingOptions staging_options();
StagingUsage staging_usage();

} // namespace latecu
