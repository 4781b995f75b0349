// Each thread's last error, and the names and meanings of the codes.
#include "runtime/core/errors.hpp"

#include "runtime/core/start.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace latecu::runtime {
namespace {

struct ErrorInfo {
    cudaError_t code;
    const char* name;
    const char* meaning;
};

constexpr ErrorInfo errors[] = {
#include "runtime/generated/errors.inc"
};
constexpr const char* unknown_error = "unrecognized error code";

constinit thread_local cudaError_t last_error = cudaSuccess;

const ErrorInfo* find_error(cudaError_t code) {
    const auto found = std::ranges::find(errors, code, &ErrorInfo::code);
    return found != std::end(errors) ? found : nullptr;
}

} // namespace

void fail(cudaError_t code) {
    throw Failure{code};
}

cudaError_t record_error(cudaError_t code) noexcept {
    // Work that has yet to finish is no error.
    if (code != cudaSuccess && code != cudaErrorNotReady)
        last_error = code;
    return code;
}

cudaError_t cudaPeekAtLastError() {
    return last_error != cudaSuccess ? last_error : start_driver();
}

cudaError_t cudaGetLastError() {
    const cudaError_t code = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return code;
}

const char* cudaGetErrorName(cudaError_t code) {
    const ErrorInfo* const error = find_error(code);
    return error != nullptr ? error->name : unknown_error;
}

const char* cudaGetErrorString(cudaError_t code) {
    const ErrorInfo* const error = find_error(code);
    if (error == nullptr)
        return unknown_error;
    const char* meaning = error->meaning;
    if (meaning == nullptr && try_call(&Driver::GetErrorString, code, &meaning) != cudaSuccess)
        return error->name; // The driver is older than the code.
    return meaning;
}

} // namespace latecu::runtime
