#include "support/environment/process.hpp"

#include <cstdlib>
#include <cstring>

#ifdef __linux__
#include <sys/auxv.h>
#else
#include <unistd.h>
#endif

namespace latecu::detail {

bool is_privileged_process() noexcept {
#ifdef __linux__
    return getauxval(AT_SECURE) != 0;
#else
    return issetugid() != 0;
#endif
}

char* copy_environment_value(const char* name) noexcept {
    const char* const value = is_privileged_process() ? nullptr : std::getenv(name);
    return value ? strdup(value) : nullptr;
}

} // namespace latecu::detail
