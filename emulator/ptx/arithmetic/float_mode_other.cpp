#include "float_mode.hpp"

namespace latecu::ptx {

DefaultFloatMode::DefaultFloatMode() {
    std::fegetenv(&environment_.emplace());
    std::fesetenv(FE_DFL_ENV);
}

DefaultFloatMode::~DefaultFloatMode() {
    std::fesetenv(&*environment_);
}

} // namespace latecu::ptx
