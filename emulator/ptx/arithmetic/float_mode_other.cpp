// The floating-point mode by way of <cfenv>, for processors other than x86-64.
#include "float_mode.hpp"

namespace latecu::ptx {

DefaultFloatMode::DefaultFloatMode() {
    std::fegetenv(&environment_.emplace());
    std::fesetenv(FE_DFL_ENV);
}

DefaultFloatMode::~DefaultFloatMode() {
    std::fesetenv(&*environment_);
}

void set_rounding_mode(arithmetic::Rounding rounding) {
    constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(modes[static_cast<unsigned>(rounding)]);
}

} // namespace latecu::ptx
