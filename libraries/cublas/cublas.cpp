#include <latecu/cublas.hpp>

#include "libraries/handle/kind.hpp"

#include <latecu/once.hpp>

namespace latecu {

using namespace detail;

namespace {

constexpr StatusName statuses[] = {
#include "libraries/cublas/generated/statuses.inc"
};

} // namespace

constinit const HandleKind Cublas::kind{
    .description = catalog::cublas,
    .library = cublas::library,
    .statuses = statuses,
    .create = "cublasCreate_v2",
    .destroy = "cublasDestroy_v2",
    .set_stream = "cublasSetStream_v2",
    .status_words = "cublasGetStatusString",
    .get_stream = "cublasGetStream_v2",
    .set_workspace = "cublasSetWorkspace_v2",
};

const LateLibrary& cublas::library() {
    static constinit Once<LateLibrary> once;
    return once.get([] { return find_for_handles(catalog::cublas); });
}

int cublas::version() {
    return version_number(Cublas::kind, 10000);
}

void cublas::check(int status, const char* function) {
    check_status(Cublas::kind, status, function);
}

} // namespace latecu
