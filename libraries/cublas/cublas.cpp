// Names cuBLAS's handle functions and statuses for the shared code in libraries/handle.
#include <latecu/cublas.hpp>

#include "libraries/handle/api.hpp"

#include <latecu/once.hpp>

namespace latecu {

using namespace detail;

namespace {

constexpr StatusName statuses[] = {
#include "libraries/cublas/generated/statuses.inc"
};

} // namespace

constinit const HandleApi Cublas::api{
    .description = catalog::cublas,
    .library = cublas::library,
    .statuses = statuses,
    .create = "cublasCreate_v2",
    .destroy = "cublasDestroy_v2",
    .set_stream = "cublasSetStream_v2",
    .status_string = "cublasGetStatusString",
    .get_stream = "cublasGetStream_v2",
    .set_workspace = "cublasSetWorkspace_v2",
};

const LateLibrary& cublas::library() {
    static constinit Once<LateLibrary> once;
    return once.get([] { return find_for_handles(catalog::cublas); });
}

int cublas::version() {
    return version_number(Cublas::api, 10000);
}

void cublas::check(int status, const char* function) {
    check_status(Cublas::api, status, function);
}

} // namespace latecu
