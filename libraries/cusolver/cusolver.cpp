#include <latecu/cusolver.hpp>

#include "libraries/handle/kind.hpp"

#include <latecu/once.hpp>

namespace latecu {

using namespace detail;

namespace {

constexpr StatusName statuses[] = {
#include "libraries/cusolver/generated/statuses.inc"
};

} // namespace

constinit const HandleKind Cusolver::kind{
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
    return version_number(Cusolver::kind);
}

void cusolver::check(int status, const char* function) {
    check_status(Cusolver::kind, status, function);
}

} // namespace latecu
