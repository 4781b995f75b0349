/* Whether a toolkit's headers stand later on the include path. They include their own vector types, so ours give way.
 */
#ifndef LATECU_TOOLKIT_H
#define LATECU_TOOLKIT_H

#if defined(__GNUC__) && !defined(LATECU_PRELUDE)
#if __has_include(<crt/host_defines.h>) && __has_include(<driver_types.h>)
#define LATECU_TOOLKIT_FOLLOWS 1
#endif
#endif

#ifndef LATECU_TOOLKIT_FOLLOWS
#define LATECU_TOOLKIT_FOLLOWS 0
#endif

#endif
