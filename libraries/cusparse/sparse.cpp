#include <latecu/sparse.hpp>

#include "libraries/handle/kind.hpp"

#include <latecu/once.hpp>

namespace latecu {

using namespace detail;

namespace {

constexpr StatusName statuses[] = {
#include "libraries/cusparse/generated/statuses.inc"
};

} // namespace

constinit const HandleKind Cusparse::kind{
    .description = catalog::cusparse,
    .library = sparse::library,
    .statuses = statuses,
    .create = "cusparseCreate",
    .destroy = "cusparseDestroy",
    .set_stream = "cusparseSetStream",
    .status_words = "cusparseGetErrorString",
};

const LateLibrary& sparse::library() {
    static constinit Once<LateLibrary> once;
    return once.get([] { return find_for_handles(catalog::cusparse); });
}

int sparse::version() {
    return version_number(Cusparse::kind);
}

void sparse::check(int status, const char* function) {
    check_status(Cusparse::kind, status, function);
}

} // namespace latecu
