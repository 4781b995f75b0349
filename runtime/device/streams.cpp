// The functions of streams and events that are not just the driver's.
#include "runtime/core/failure.hpp"

namespace latecu::runtime {

void cudaStreamCreate(cudaStream_t* stream) {
    call(&Driver::StreamCreate, stream, cudaStreamDefault);
}

void cudaEventCreate(cudaEvent_t* event) {
    call(&Driver::EventCreate, event, cudaEventDefault);
}

void cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    call(&Driver::EventElapsedTime, &required(milliseconds), start, end);
}

void cudaEventElapsedTime_v2(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    call(&Driver::EventElapsedTime_v2, &required(milliseconds), start, end);
}

} // namespace latecu::runtime
