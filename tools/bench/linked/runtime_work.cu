#include "runtime_work.hpp"

namespace {

__global__ void tick(unsigned* counter) {
    ++*counter;
}

cudaError_t launch(unsigned* counter, cudaStream_t stream, unsigned count) {
    while (count-- != 0)
        tick<<<1, 1, 0, stream>>>(counter);
    return cudaGetLastError();
}

cudaError_t record(cudaEvent_t event, cudaStream_t stream, unsigned count) {
    while (count-- != 0)
        cudaEventRecord(event, stream);
    return cudaGetLastError();
}

cudaError_t query(cudaStream_t stream, unsigned count) {
    while (count-- != 0)
        cudaStreamQuery(stream);
    return cudaGetLastError();
}

} // namespace

extern "C" [[gnu::visibility("default")]] bench::RuntimeWork runtime_work() {
    return {launch, record, query, cudaMemcpy};
}
