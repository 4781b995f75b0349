// The device code of the questions, as host code that g++ compiles can name it.
#pragma once

#include <cuda_runtime_api.h>

namespace differential {

/// The kernel store(int* where, int value). It adds the three variables to the value. They are zero at first.
extern const void* const store;
/// Launches it with <<<...>>>.
void launch_store(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream, void* where, int value);

/// Each is int[16].
extern const void* const device_variable;
extern const void* const constant_variable;
int& managed_variable();

/// A kernel with no parameters, and a variable, in a fatbin that has only machine code for a GPU of 7.5.
extern const void* const foreign_kernel;
extern const void* const foreign_variable;
void launch_foreign_kernel();

} // namespace differential
