#include <extra.h>
#include <made.h>

static_assert(sizeof(TEXT) == 7 && TEXT[0] == '$' && TEXT[5] == '\\', "a definition passes through no shell");

__device__ int with_extras(int value) {
    return value + FROM_OPTION + FROM_HEADER;
}
