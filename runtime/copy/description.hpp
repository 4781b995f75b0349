// Turns the runtime's ways of describing a copy into the driver's one, a box of bytes, and back.
#pragma once

#include "runtime/core/failure.hpp"

namespace latecu::runtime {

void require_direction(cudaMemcpyKind kind);

struct LinearCopy {
    static LinearCopy to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind);
    static LinearCopy from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind);

    void* to;
    const void* from;
    size_t bytes;
    cudaMemcpyKind kind;
};

/// One side of a copy: an array, or else pitched memory. `origin.x` is in bytes.
struct CopySide {
    static CopySide pitched(const void* address, size_t pitch) {
        return {.memory = {const_cast<void*>(address), pitch}};
    }
    static CopySide in_array(cudaArray_t array, size_t x, size_t y);

    cudaArray_t array = nullptr;
    cudaPitchedPtr memory{};
    cudaPos origin{};
};

/// `extent.width` is in bytes.
sys::Memcpy3d describe_copy(const CopySide& to, const CopySide& from, cudaExtent extent, cudaMemcpyKind kind);
sys::Memcpy3d describe_copy(const LinearCopy& copy);

/// These count in texels wherever an array takes part.
sys::Memcpy3d describe_copy(const cudaMemcpy3DParms& copy);
cudaMemcpy3DParms parameters_of(const sys::Memcpy3d& copy);

} // namespace latecu::runtime
