// The rows whose arms share a process with the directly linked driver and the CUDA runtime.
#pragma once

#include "../row.hpp"

#include <latecu/latecu.hpp>

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <stdexcept>

namespace bench {

// The context is current.
Rows call_rows(latecu::ContextRef gpu);
Rows allocation_rows(latecu::ContextRef gpu);
Rows launch_rows(latecu::ContextRef gpu);
Rows copy_rows(latecu::ContextRef gpu);
Rows runtime_rows(latecu::ContextRef gpu);

/// The rivals check their calls too, as real code does.
inline void must(CUresult result) {
    if (result != CUDA_SUCCESS) [[unlikely]]
        throw std::runtime_error("the driver returned " + std::to_string(result));
}

inline void must(cudaError_t result) {
    if (result != cudaSuccess) [[unlikely]]
        throw std::runtime_error(cudaGetErrorString(result));
}

inline CUdeviceptr device_address(const void* pointer) {
    return reinterpret_cast<CUdeviceptr>(pointer);
}

/// A kernel in PTX, loaded until exit for cudaLaunchKernel.
const void* runtime_kernel(const std::string& ptx, const char* name);

} // namespace bench
