// The same work on either runtime. runtime_work.cu is linked once with each, since they define the same names.
#pragma once

#include <cuda_runtime_api.h>

namespace bench {

/// The first three make their call `count` times, and return the last error.
struct RuntimeWork {
    cudaError_t (*launch)(unsigned* counter, cudaStream_t stream, unsigned count);
    cudaError_t (*record)(cudaEvent_t event, cudaStream_t stream, unsigned count);
    cudaError_t (*query)(cudaStream_t stream, unsigned count);
    decltype(&cudaMemcpy) copy;
};

} // namespace bench
