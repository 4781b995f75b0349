// Names cuFFT's handle functions and statuses for the shared code in libraries/handle.
#include <latecu/cufft.hpp>

#include "libraries/handle/api.hpp"

#include <latecu/once.hpp>

namespace latecu {

using namespace detail;

namespace {

constexpr StatusName statuses[] = {
#include "libraries/cufft/generated/statuses.inc"
};

} // namespace

constinit const HandleApi Cufft::api{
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
    return version_number(Cufft::api);
}

void cufft::check(int status, const char* function) {
    check_status(Cufft::api, status, function);
}

} // namespace latecu
