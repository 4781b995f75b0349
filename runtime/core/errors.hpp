// Each thread's last error.
#pragma once

#include "runtime/core/failure.hpp"

namespace latecu::runtime {

/// Keeps a call's failure for cudaGetLastError, and returns it.
cudaError_t record_error(cudaError_t code) noexcept;

} // namespace latecu::runtime
