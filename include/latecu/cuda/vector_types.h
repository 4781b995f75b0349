/* CUDA's vector types and dim3, laid out as on the device. */
#include "latecu_toolkit.h"

#if LATECU_TOOLKIT_FOLLOWS
#pragma GCC system_header
#include_next <vector_types.h>
#elif !defined(__VECTOR_TYPES_H__)
/* The toolkit's guard: whichever header comes first defines the types. */
#define __VECTOR_TYPES_H__

#include "latecu_cuda_config.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types */
#define LATECU_VECTOR4(name, T, alignment) typedef struct LATECU_ALIGNED(alignment) name { T x, y, z, w; } name;
#define LATECU_VECTORS(name, T, alignment_of_2, alignment_of_4)                  \
    typedef struct name##1 { T x; } name##1;                                     \
    typedef struct LATECU_ALIGNED(alignment_of_2) name##2 { T x, y; } name##2;   \
    typedef struct name##3 { T x, y, z; } name##3;                               \
    LATECU_VECTOR4(name##4, T, alignment_of_4)
#define LATECU_WIDE_VECTORS(name, T, alignment_of_2)                             \
    LATECU_VECTORS(name, T, alignment_of_2, 16)                                  \
    LATECU_VECTOR4(name##4_16a, T, 16)                                           \
    LATECU_VECTOR4(name##4_32a, T, 32)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

LATECU_VECTORS(char, signed char, 2, 4)
LATECU_VECTORS(uchar, unsigned char, 2, 4)
LATECU_VECTORS(short, short, 4, 8)
LATECU_VECTORS(ushort, unsigned short, 4, 8)
LATECU_VECTORS(int, int, 8, 16)
LATECU_VECTORS(uint, unsigned int, 8, 16)
LATECU_VECTORS(float, float, 8, 16)
LATECU_WIDE_VECTORS(longlong, long long, 16)
LATECU_WIDE_VECTORS(ulonglong, unsigned long long, 16)
LATECU_WIDE_VECTORS(double, double, 16)
#ifdef _WIN32
LATECU_WIDE_VECTORS(long, long, 8)
LATECU_WIDE_VECTORS(ulong, unsigned long, 8)
#else
LATECU_WIDE_VECTORS(long, long, 16)
LATECU_WIDE_VECTORS(ulong, unsigned long, 16)
#endif

#undef LATECU_WIDE_VECTORS
#undef LATECU_VECTORS
#undef LATECU_VECTOR4

typedef struct dim3 {
    unsigned int x, y, z;
#ifdef __cplusplus
    constexpr dim3(unsigned int along_x = 1, unsigned int along_y = 1, unsigned int along_z = 1)
        : x(along_x), y(along_y), z(along_z) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;

#endif
