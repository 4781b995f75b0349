// Atomic functions, on global and shared memory alike. Each returns the old value.
#pragma once

// Each function comes for the device and, from sm_60 on, for the block and for the system.
#if __CUDA_ARCH__ >= 600
#define LATECU_IN_EACH_SCOPE(DEFINE, name, ...) \
    DEFINE(name, "", __VA_ARGS__) DEFINE(name##_block, ".cta", __VA_ARGS__) DEFINE(name##_system, ".sys", __VA_ARGS__)
#else
#define LATECU_IN_EACH_SCOPE(DEFINE, name, ...) DEFINE(name, "", __VA_ARGS__)
#endif

#define LATECU_UPDATE(name, scope, T, instruction, kind, sign) \
    LATECU_INTRINSIC T name(T* address, T value) { \
        T old; \
        asm volatile("atom" scope instruction " %0, [%1], %2;" \
                     : "=" kind(old) \
                     : "l"(address), kind(static_cast<T>(sign value)) \
                     : "memory"); \
        return old; \
    }

#define LATECU_SWAP(name, scope, T, instruction, kind) \
    LATECU_INTRINSIC T name(T* address, T expected, T value) { \
        T old; \
        asm volatile("atom" scope instruction " %0, [%1], %2, %3;" \
                     : "=" kind(old) \
                     : "l"(address), kind(expected), kind(value) \
                     : "memory"); \
        return old; \
    }

#define LATECU_ATOMIC(name, T, instruction, kind) LATECU_IN_EACH_SCOPE(LATECU_UPDATE, name, T, instruction, kind, +)

#define LATECU_INTEGER_ATOMICS(T, sign, bits, kind) \
    LATECU_ATOMIC(atomicAdd, T, ".add.u" bits, kind) \
    LATECU_ATOMIC(atomicMin, T, ".min." sign bits, kind) \
    LATECU_ATOMIC(atomicMax, T, ".max." sign bits, kind) \
    LATECU_ATOMIC(atomicAnd, T, ".and.b" bits, kind) \
    LATECU_ATOMIC(atomicOr, T, ".or.b" bits, kind) \
    LATECU_ATOMIC(atomicXor, T, ".xor.b" bits, kind) \
    LATECU_ATOMIC(atomicExch, T, ".exch.b" bits, kind) \
    LATECU_IN_EACH_SCOPE(LATECU_UPDATE, atomicSub, T, ".add.u" bits, kind, 0ULL -) \
    LATECU_IN_EACH_SCOPE(LATECU_SWAP, atomicCAS, T, ".cas.b" bits, kind)

LATECU_INTEGER_ATOMICS(int, "s", "32", "r")
LATECU_INTEGER_ATOMICS(unsigned, "u", "32", "r")
LATECU_INTEGER_ATOMICS(long long, "s", "64", "l")
LATECU_INTEGER_ATOMICS(unsigned long long, "u", "64", "l")
LATECU_ATOMIC(atomicInc, unsigned, ".inc.u32", "r")
LATECU_ATOMIC(atomicDec, unsigned, ".dec.u32", "r")
LATECU_ATOMIC(atomicAdd, float, ".add.f32", "f")
LATECU_ATOMIC(atomicExch, float, ".exch.b32", "f")

#if __CUDA_ARCH__ >= 600
LATECU_ATOMIC(atomicAdd, double, ".add.f64", "d")
#else
/// A template, so that a source's own version for these GPUs takes its place.
template <class = void>
LATECU_INTRINSIC double atomicAdd(double* address, double value) {
    auto* const bits = reinterpret_cast<unsigned long long*>(address);
    for (unsigned long long old = atomicOr(bits, 0);;) {
        const unsigned long long expected = old;
        const double sum = __builtin_bit_cast(double, old) + value;
        if ((old = atomicCAS(bits, expected, __builtin_bit_cast(unsigned long long, sum))) == expected)
            return __builtin_bit_cast(double, old);
    }
}
#endif

#if __CUDA_ARCH__ >= 700
LATECU_SWAP(atomicCAS, "", unsigned short, ".cas.b16", "h")
#endif

#undef LATECU_INTEGER_ATOMICS
#undef LATECU_ATOMIC
#undef LATECU_SWAP
#undef LATECU_UPDATE
#undef LATECU_IN_EACH_SCOPE
