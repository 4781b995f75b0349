#include "float_mode.hpp"

#include <xmmintrin.h>

namespace latecu::ptx {

// Not every C library's environment covers flushing to zero, so the SSE control word is set as well.
DefaultFloatMode::DefaultFloatMode() : control_(_mm_getcsr()) {
    std::fegetenv(&environment_);
    std::fesetenv(FE_DFL_ENV);
    _mm_setcsr(_MM_MASK_MASK);
}

DefaultFloatMode::~DefaultFloatMode() {
    std::fesetenv(&environment_);
    _mm_setcsr(control_);
}

} // namespace latecu::ptx
