#pragma once

#include <latecu/expose.hpp>

#include <vector_types.h>

template <class T>
LATECU_KERNEL void weigh(T* out, int2 pair);

LATECU_EXPOSE(weigh<int>);
