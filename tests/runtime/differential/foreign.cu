#include "kernels.hpp"

__device__ int foreign_word;

__global__ void set_foreign_word() {
    foreign_word = 1;
}

namespace differential {

const void* const foreign_kernel = reinterpret_cast<const void*>(set_foreign_word);
const void* const foreign_variable = &foreign_word;

void launch_foreign_kernel() {
    set_foreign_word<<<1, 1>>>();
}

} // namespace differential
