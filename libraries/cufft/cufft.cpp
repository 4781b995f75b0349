#include <latecu/cufft.hpp>

#include "libraries/handle/kind.hpp"

#include <latecu/once.hpp>

namespace latecu {

using namespace detail;

namespace {

constexpr StatusName statuses[] = {
#include "libraries/cufft/generated/statuses.inc"
};

} // namespace

constinit const HandleKind Cufft::kind{
    .description = catalog::cufft,
    .library = cufft::library,
    .statuses = statuses,
    .create = "cufftCreate",
    .destroy = "cufftDestroy",
    .set_stream = "cufftSetStream",
};

const LateLibrary& cufft::library() {
    static constinit Once<LateLibrary> once;
    return once.get([] { return find_for_handles(catalog::cufft); });
}

int cufft::version() {
    return version_number(Cufft::kind);
}

void cufft::check(int status, const char* function) {
    check_status(Cufft::kind, status, function);
}

} // namespace latecu
