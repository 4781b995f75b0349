// Names cuSPARSE's handle functions and statuses for the shared code in libraries/handle.
#include <latecu/sparse.hpp>

#include "libraries/handle/api.hpp"

#include <latecu/once.hpp>

namespace latecu {

using namespace detail;

namespace {

constexpr StatusName statuses[] = {
#include "libraries/cusparse/generated/statuses.inc"
};

} // namespace

constinit const HandleApi Cusparse::api{
    .description = catalog::cusparse,
    .library = sparse::library,
    .statuses = statuses,
    .create = "cusparseCreate",
    .destroy = "cusparseDestroy",
    .set_stream = "cusparseSetStream",
    .status_string = "cusparseGetErrorString",
};

const LateLibrary& sparse::library() {
    static constinit Once<LateLibrary> once;
    return once.get([] { return find_for_handles(catalog::cusparse); });
}

int sparse::version() {
    return version_number(Cusparse::api);
}

void sparse::check(int status, const char* function) {
    check_status(Cusparse::api, status, function);
}

} // namespace latecu
