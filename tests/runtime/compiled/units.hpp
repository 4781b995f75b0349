// What the CUDA sources of this folder do, for tests that g++ compiles. Each function launches kernels and returns
// what they stored.
#pragma once

#include <cuda_runtime_api.h>

/// A word of managed memory.
int* new_word();
/// Waits for the device first. Throws if there is a last error.
int value_of(const int* word);

namespace first_unit {
int before_main();
int by_template();
int by_lambda(int captured);
int by_pointer_to_kernel();
int by_launch_in_argument();
int by_own_variables(int added);
int by_large_argument();
} // namespace first_unit

/// It is compiled for per-thread default streams, and has the same template and names of variables as the first.
namespace second_unit {
int by_template();
int by_own_variables(int added);
void launch_on_default_stream(int* word);
} // namespace second_unit

int by_relocatable_code(int added);
int by_clang(int added);

#ifdef __CUDACC__
template <int factor, class T>
__global__ void multiply(T* word, T value) {
    *word = factor * value;
}
#endif
