// The part of the C library that a device has.
#pragma once

#include <stddef.h>

extern "C" {

// The driver defines these. Clang turns a call of printf() into one of vprintf().
__device__ int printf(const char* format, ...);
__device__ int vprintf(const char* format, const char* arguments);
__device__ void* malloc(size_t bytes) __attribute__((nothrow, malloc));
__device__ void free(void* memory) __attribute__((nothrow));
__device__ void __assertfail(const char* condition, const char* file, unsigned line, const char* function,
                             size_t letter_size);

} // extern "C"

/// What glibc's assert() calls.
LATECU_INTRINSIC void __assert_fail(const char* condition, const char* file, unsigned line, const char* function) {
    __assertfail(condition, file, line, function, sizeof(char));
}

LATECU_INTRINSIC void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
LATECU_INTRINSIC void* memset(void* to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }

LATECU_INTRINSIC long long clock64() {
    long long ticks;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(ticks));
    return ticks;
}

LATECU_INTRINSIC void __trap() { asm volatile("trap;"); }
