// Execution contexts, which came with CUDA 13.1: a device's primary context, or a green one.
#pragma once

#include "runtime/core/failure.hpp"

namespace latecu::runtime {

/// The driver's context behind one. Null stands for the current context.
sys::Context context_of(cudaExecutionContext_t context);

/// The reverse, or null for a context that is neither primary nor made by cudaGreenCtxCreate.
cudaExecutionContext_t execution_context_of(sys::Context context);

} // namespace latecu::runtime
