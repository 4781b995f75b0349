#include <latecu/curand.hpp>

#include "libraries/handle/kind.hpp"

#include <latecu/once.hpp>

namespace latecu {

using namespace detail;

namespace {

constexpr StatusName statuses[] = {
#include "libraries/curand/generated/statuses.inc"
};

} // namespace

constinit const HandleKind Curand::kind{
    .description = catalog::curand,
    .library = curand::library,
    .statuses = statuses,
    .create = "curandCreateGenerator",
    .destroy = "curandDestroyGenerator",
    .set_stream = "curandSetStream",
};

const LateLibrary& curand::library() {
    static constinit Once<LateLibrary> once;
    return once.get([] { return find_for_handles(catalog::curand); });
}

int curand::version() {
    return version_number(Curand::kind);
}

void curand::check(int status, const char* function) {
    check_status(Curand::kind, status, function);
}

} // namespace latecu
