#include "mistakes.cuh"

#include <cmath>

namespace app {

#ifndef WRONG_VARIABLE
__constant__ float limit;
#endif

#ifdef WRONG_DEFINITION
__global__ void scale(Item* items, int factor, Settings) {
#else
__global__ void scale(Item* items, float factor, Settings) {
#endif
#if defined(WRONG_SINE)
    factor = sinf(factor);
#elif defined(WRONG_STANDARD_SINE)
    factor = std::sin(factor);
#elif defined(WRONG_INTEGER)
factor = std::cos(int(factor)) + std::log(long(factor));
#elif defined(WRONG_POWER)
factor = pow(factor, 3) + std::fmod(1.0 * factor, 2.0);
#endif
    items->value = fminf(items->value * factor, limit);
}

} // namespace app

#ifdef WRONG_NAME
__global__ void mistakes() {}
#endif
