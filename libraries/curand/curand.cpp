// Names cuRAND's handle functions and statuses for the shared code in libraries/handle.
#include <latecu/curand.hpp>

#include "libraries/handle/api.hpp"

#include <latecu/once.hpp>

namespace latecu {

using namespace detail;

namespace {

constexpr StatusName statuses[] = {
#include "libraries/curand/generated/statuses.inc"
};

} // namespace

constinit const HandleApi Curand::api{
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
    return version_number(Curand::api);
}

void curand::check(int status, const char* function) {
    check_status(Curand::api, status, function);
}

} // namespace latecu
