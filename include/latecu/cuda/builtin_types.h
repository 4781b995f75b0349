/* What driver programs take from the toolkit's header of this name: the vector types and dim3. */
#ifndef LATECU_BUILTIN_TYPES_H
#define LATECU_BUILTIN_TYPES_H

#include "latecu_toolkit.h"

#if LATECU_TOOLKIT_FOLLOWS
#pragma GCC system_header
#include_next <builtin_types.h>
#else
#include "vector_types.h"

#include <limits.h>
#include <stddef.h>
#endif

#endif
