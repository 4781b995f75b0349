#pragma once

#include <cfenv>
#include <optional>

namespace latecu::ptx {

/// Gives this thread the default floating-point mode, and puts back what it had, with its flags.
class DefaultFloatMode {
public:
    DefaultFloatMode();
    DefaultFloatMode(const DefaultFloatMode&) = delete;
    DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
    ~DefaultFloatMode();

private:
    std::optional<std::fenv_t> environment_;
    unsigned control_ = 0;
};

} // namespace latecu::ptx
