// A driver with every export. Each returns the digest of its own name and of the arguments that reached it.
#include "tests/loader/dropin/digest.hpp"

#include <latecu/sys/table.hpp>

#include <cstdio>

#define cuInit record_init
#define cuDriverGetVersion record_version
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LATECU_ENTRY(name, since, parameters, arguments, parameter_names)                                              \
    extern "C" sys::Result cu##name parameters {                                                                       \
        return Digest("cu" #name) arguments;                                                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)
#include "tests/loader/dropin/every_export.inc"
#undef cuInit
#undef cuDriverGetVersion

extern "C" sys::Result cuInit(unsigned int flags) {
    std::fputs("cuInit was called", stderr);
    return record_init(flags);
}

// The loader asks this too, and needs a true answer.
extern "C" sys::Result cuDriverGetVersion(int* version) {
    if (*reinterpret_cast<const unsigned char*>(version) == filler)
        return record_version(version);
    *version = sys::version;
    return sys::success;
}
