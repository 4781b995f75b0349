#include "emulator/sim/report/own_frames.hpp"
#include "support/take.hpp"

#include <algorithm>
#include <initializer_list>

namespace latecu::emulator {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Words starts) {
    return std::any_of(starts.begin(), starts.end(), [&](std::string_view start) { return text.starts_with(start); });
}

bool ends_with_any(std::string_view text, Words ends) {
    return std::any_of(ends.begin(), ends.end(), [&](std::string_view end) { return text.ends_with(end); });
}

bool is_in_latecus_header(const Frame& frame) {
    return frame.file.find("include/latecu/") != std::string::npos;
}

/// latecu may be linked into the program, so its functions are also known by their names.
bool is_latecu(const HostCall& call) {
    if (starts_with_any(call.image, {"libcudart.so", "liblatecu"}))
        return true;
    // The program's own code may have been inlined into a template of latecu's.
    return starts_with_any(call.symbol->name,
                           {"_ZN6latecu", "_ZNK6latecu", "_ZZN6latecu", "_ZZNK6latecu", "latecu_"}) &&
           !is_in_latecus_header(call.symbol->frames.back());
}

/// Whether a name is like those of CUDA's functions: "cuInit", "cudaMalloc".
bool is_cuda_name(std::string_view name) {
    return (detail::take_prefix(name, "cuda") || detail::take_prefix(name, "cu")) && !name.empty() &&
           name.front() >= 'A' && name.front() <= 'Z';
}

/// Whether it is in a launch's stub, or in one of the templates that cuda_runtime.h puts around the runtime's
/// functions.
bool is_cuda_glue(const Frame& frame) {
    std::string_view name = frame.function;
    return ends_with_any(frame.file, {"/cuda_runtime.h", "/crt/device_functions.h", ".stub.c"}) ||
           name.find("__device_stub_") != std::string_view::npos || name.starts_with("__cuda") ||
           (detail::take_prefix(name, "cudaError ") && is_cuda_name(name));
}

bool is_in_system_library(const HostCall& call) {
    return starts_with_any(call.image, {"libc.so", "libc-", "libpthread", "libstdc++", "libc++", "ld-"});
}

bool is_in_standard_header(const Frame& frame) {
    return frame.function.starts_with("std::") || frame.file.find("/include/c++/") != std::string::npos;
}

/// Less those that start the program or the thread.
std::span<const HostCall> without_start_up(std::span<const HostCall> calls) {
    // The program's own entry point calls this, and may have been stripped of its name.
    const auto is_start = [](const HostCall& call) { return call.symbol->name == "__libc_start_main"; };
    calls = {calls.begin(), std::find_if(calls.begin(), calls.end(), is_start)};
    while (!calls.empty() && is_in_system_library(calls.back()))
        calls = calls.first(calls.size() - 1);
    return calls;
}

} // namespace

std::vector<Frame> programs_frames(std::span<const HostCall> calls) {
    std::vector<Frame> frames;
    for (const HostCall& call : without_start_up(calls)) {
        const bool is_drop_in = frames.empty() && is_cuda_name(call.symbol->name);
        if (is_drop_in || is_latecu(call))
            continue;
        for (const Frame& frame : call.symbol->frames)
            if (!is_in_latecus_header(frame) &&
                !(frames.empty() && (is_cuda_glue(frame) || is_in_standard_header(frame))))
                frames.push_back(frame);
    }
    while (frames.size() > 1 && is_in_standard_header(frames.back()))
        frames.pop_back();
    return frames;
}

} // namespace latecu::emulator
