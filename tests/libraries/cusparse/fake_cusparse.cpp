// A library with cuSPARSE's handle functions, which remembers what it was asked and fails on request.
#include "fake_cusparse.hpp"

#include <utility>

#ifdef _WIN32
#define EXPORTED extern "C" __declspec(dllexport)
#else
#define EXPORTED extern "C" __attribute__((visibility("default")))
#endif

struct CUstream_st;

struct cusparseContext {
    void* stream = nullptr;
};

namespace {
FakeCusparse state;
} // namespace

EXPORTED FakeCusparse* fake_cusparse() {
    return &state;
}

EXPORTED int cusparseCreate(cusparseContext** handle) {
    if (state.create_status != 0)
        return std::exchange(state.create_status, 0);
    *handle = new cusparseContext;
    state.created_in = state.current_context();
    ++state.live_handles;
    return 0;
}

EXPORTED int cusparseDestroy(cusparseContext* handle) {
    delete handle;
    state.destroyed_in = state.current_context();
    --state.live_handles;
    return std::exchange(state.destroy_status, 0);
}

EXPORTED int cusparseSetStream(cusparseContext* handle, CUstream_st* stream) {
    if (state.set_stream_status == 0)
        handle->stream = stream;
    return std::exchange(state.set_stream_status, 0);
}

EXPORTED int cusparseGetStream(cusparseContext* handle, void** stream) {
    *stream = handle->stream;
    return 0;
}

EXPORTED int cusparseGetProperty(int property, int* value) {
    *value = property == 0 ? 12 : property == 1 ? 6 : 3;
    return 0;
}

EXPORTED const char* cusparseGetErrorName(int status) {
    return status == 2 ? "CUSPARSE_STATUS_ALLOC_FAILED" : nullptr;
}

EXPORTED const char* cusparseGetErrorString(int status) {
    return status == 2 ? "no room" : nullptr;
}
