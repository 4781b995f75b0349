#include <extra.h>

__device__ int with_extras(int value) {
    return value + FROM_OPTION + FROM_HEADER;
}
