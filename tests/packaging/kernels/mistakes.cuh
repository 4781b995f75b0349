// Right as it stands. Each WRONG_ macro brings one mistake into this file or the two beside it.
#pragma once

#include <latecu/expose.hpp>

struct Settings {
#if defined(WRONG_SIZE) && defined(__CUDACC__)
    int values[4];
#elif defined(WRONG_ALIGNMENT) && defined(__CUDACC__)
    long long value;
#else
    int values[2];
#endif
};

struct Item {
#if defined(WRONG_POINTEE) && defined(__CUDACC__)
    float padding;
#endif
    float value;
};

namespace app {

LATECU_CONSTANT float limit;
LATECU_KERNEL void scale(Item* items, float factor, Settings settings);
LATECU_KERNEL void unlisted();

LATECU_EXPOSE(limit, scale);

} // namespace app

#ifdef WRONG_NAME
LATECU_KERNEL void mistakes();
LATECU_EXPOSE(mistakes);
#endif
