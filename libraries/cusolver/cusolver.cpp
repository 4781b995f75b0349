// Names cuSOLVER's handle functions and statuses for the shared code in libraries/handle.
#include <latecu/cusolver.hpp>

#include "libraries/handle/api.hpp"

#include <latecu/once.hpp>

namespace latecu {

using namespace detail;

namespace {

constexpr StatusName statuses[] = {
#include "libraries/cusolver/generated/statuses.inc"
};

} // namespace

constinit const HandleApi Cusolver::api{
    .description = catalog::cusolver,
    .library = cusolver::library,
    .statuses = statuses,
    .create = "cusolverDnCreate",
    .destroy = "cusolverDnDestroy",
    .set_stream = "cusolverDnSetStream",
};

const LateLibrary& cusolver::library() {
    static constinit Once<LateLibrary> once;
    return once.get([] { return find_for_handles(catalog::cusolver); });
}

int cusolver::version() {
    return version_number(Cusolver::api);
}

void cusolver::check(int status, const char* function) {
    check_status(Cusolver::api, status, function);
}

} // namespace latecu
