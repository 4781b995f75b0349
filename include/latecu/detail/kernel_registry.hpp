// Tells latecu::cpu which kernels are built into the program, so that it can pass over a GPU that runs none of them.
// The registry is the variable latecu_cpu_kernels; kernel_registration.hpp has the way to use it.
#pragma once

#include <cstddef>

extern "C" {

/// PTX, a cubin or a fatbin. The record and the bytes stay where they are until it is removed.
struct latecu_kernel_image {
    const unsigned char* bytes;
    std::size_t size;
    latecu_kernel_image* next; ///< The registry's own.
};

/// Both are safe from any thread, before `main` and after it, and load nothing. What is added after the first use of
/// the driver changes nothing.
struct latecu_kernel_registry {
    void (*add)(latecu_kernel_image* image) noexcept;
    void (*remove)(latecu_kernel_image* image) noexcept;
};
}
