// Filling memory with a byte.
#include "runtime/copy/submission.hpp"

namespace latecu::runtime {
namespace {

void fill(void* address, int value, size_t bytes, Submission submission) {
    if (bytes != 0)
        submission.call(&Driver::MemsetD8_v2, &Driver::MemsetD8_v2_ptds, &Driver::MemsetD8Async, address, value, bytes);
}

void fill_rows(sys::Deviceptr address, size_t pitch, int value, size_t width, size_t height, Submission submission) {
    submission.call(&Driver::MemsetD2D8_v2, &Driver::MemsetD2D8_v2_ptds, &Driver::MemsetD2D8Async, address, pitch,
                    value, width, height);
}

void fill_box(const cudaPitchedPtr& memory, int value, cudaExtent extent, Submission submission) {
    const auto& [width, height, depth] = extent;
    if (width == 0 || height == 0 || depth == 0)
        return;
    require(height <= memory.ysize);
    const auto start = twin<sys::Deviceptr>(memory.ptr);
    // Whole slices make one run of rows.
    if (height == memory.ysize && height <= SIZE_MAX / depth)
        return fill_rows(start, memory.pitch, value, width, height * depth, submission);
    for (size_t slice = 0; slice < depth; ++slice)
        fill_rows(start + slice * memory.ysize * memory.pitch, memory.pitch, value, width, height, submission);
}

} // namespace

void cudaMemset(void* address, int value, size_t bytes, cudaStream_t default_stream) {
    fill(address, value, bytes, Submission::blocking(default_stream));
}

void cudaMemsetAsync(void* address, int value, size_t bytes, cudaStream_t stream) {
    fill(address, value, bytes, Submission::async(stream));
}

void cudaMemset2D(void* address, size_t pitch, int value, size_t width, size_t height, cudaStream_t default_stream) {
    fill_box({address, pitch, width, height}, value, {width, height, 1}, Submission::blocking(default_stream));
}

void cudaMemset2DAsync(void* address, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
    fill_box({address, pitch, width, height}, value, {width, height, 1}, Submission::async(stream));
}

void cudaMemset3D(cudaPitchedPtr memory, int value, cudaExtent extent, cudaStream_t default_stream) {
    fill_box(memory, value, extent, Submission::blocking(default_stream));
}

void cudaMemset3DAsync(cudaPitchedPtr memory, int value, cudaExtent extent, cudaStream_t stream) {
    fill_box(memory, value, extent, Submission::async(stream));
}

} // namespace latecu::runtime
