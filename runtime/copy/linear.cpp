// Copies of consecutive bytes: between pointers, to and from variables, and between devices.
#include "runtime/copy/description.hpp"
#include "runtime/copy/staged.hpp"
#include "runtime/copy/submission.hpp"
#include "runtime/core/start.hpp"

namespace latecu::runtime {
namespace {

void copy(const LinearCopy& what, Submission submission) {
    const auto& [to, from, bytes, kind] = what;
    require_direction(kind);
    if (bytes == 0 || try_staged_copy({to, bytes, from, bytes, bytes, 1}, kind, submission.stream))
        return;
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return submission.call(&Driver::MemcpyHtoD_v2, &Driver::MemcpyHtoD_v2_ptds, &Driver::MemcpyHtoDAsync_v2, to,
                               from, bytes);
    case cudaMemcpyDeviceToHost:
        return submission.call(&Driver::MemcpyDtoH_v2, &Driver::MemcpyDtoH_v2_ptds, &Driver::MemcpyDtoHAsync_v2, to,
                               from, bytes);
    case cudaMemcpyDeviceToDevice:
        return submission.call(&Driver::MemcpyDtoD_v2, &Driver::MemcpyDtoD_v2_ptds, &Driver::MemcpyDtoDAsync_v2, to,
                               from, bytes);
    default:
        return submission.call(&Driver::Memcpy, &Driver::Memcpy_ptds, &Driver::MemcpyAsync, to, from, bytes);
    }
}

void copy_between_devices(void* to, int to_device, const void* from, int from_device, size_t bytes,
                          Submission submission) {
    const sys::Context target = primary_context(to_device), source = primary_context(from_device);
    if (bytes != 0)
        submission.call(&Driver::MemcpyPeer, &Driver::MemcpyPeer_ptds, &Driver::MemcpyPeerAsync, to, target, from,
                        source, bytes);
}

} // namespace

void cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t default_stream) {
    copy({to, from, bytes, kind}, Submission::blocking(default_stream));
}

void cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    copy({to, from, bytes, kind}, Submission::async(stream));
}

void cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind,
                        cudaStream_t default_stream) {
    if (bytes != 0)
        copy(LinearCopy::to_symbol(symbol, from, bytes, offset, kind), Submission::blocking(default_stream));
}

void cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind,
                             cudaStream_t stream) {
    if (bytes != 0)
        copy(LinearCopy::to_symbol(symbol, from, bytes, offset, kind), Submission::async(stream));
}

void cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                          cudaStream_t default_stream) {
    if (bytes != 0)
        copy(LinearCopy::from_symbol(to, symbol, bytes, offset, kind), Submission::blocking(default_stream));
}

void cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                               cudaStream_t stream) {
    if (bytes != 0)
        copy(LinearCopy::from_symbol(to, symbol, bytes, offset, kind), Submission::async(stream));
}

void cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
    copy_between_devices(to, to_device, from, from_device, bytes, Submission::blocking(nullptr));
}

void cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                         cudaStream_t stream) {
    copy_between_devices(to, to_device, from, from_device, bytes, Submission::async(stream));
}

} // namespace latecu::runtime
