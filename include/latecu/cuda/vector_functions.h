/* make_float4() and the like. */
#include "latecu_toolkit.h"

#if LATECU_TOOLKIT_FOLLOWS
#pragma GCC system_header
#include_next <vector_functions.h>
#elif !defined(__VECTOR_FUNCTIONS_H__)
#define __VECTOR_FUNCTIONS_H__

#include "vector_types.h"

#ifdef LATECU_PRELUDE
#define LATECU_MAKER constexpr
#else
#define LATECU_MAKER static LATECU_INLINE
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types */
#define LATECU_MAKE4(name, T) \
    LATECU_MAKER name make_##name(T x, T y, T z, T w) { name made = {x, y, z, w}; return made; }
#define LATECU_MAKE(name, T)                                                                          \
    LATECU_MAKER name##1 make_##name##1(T x) { name##1 made = {x}; return made; }                     \
    LATECU_MAKER name##2 make_##name##2(T x, T y) { name##2 made = {x, y}; return made; }             \
    LATECU_MAKER name##3 make_##name##3(T x, T y, T z) { name##3 made = {x, y, z}; return made; }     \
    LATECU_MAKE4(name##4, T)
#define LATECU_MAKE_WIDE(name, T) LATECU_MAKE(name, T) LATECU_MAKE4(name##4_16a, T) LATECU_MAKE4(name##4_32a, T)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

LATECU_MAKE(char, signed char)
LATECU_MAKE(uchar, unsigned char)
LATECU_MAKE(short, short)
LATECU_MAKE(ushort, unsigned short)
LATECU_MAKE(int, int)
LATECU_MAKE(uint, unsigned int)
LATECU_MAKE(float, float)
LATECU_MAKE_WIDE(long, long)
LATECU_MAKE_WIDE(ulong, unsigned long)
LATECU_MAKE_WIDE(longlong, long long)
LATECU_MAKE_WIDE(ulonglong, unsigned long long)
LATECU_MAKE_WIDE(double, double)

#undef LATECU_MAKE_WIDE
#undef LATECU_MAKE
#undef LATECU_MAKE4
#undef LATECU_MAKER

#endif
