// The loaded NVRTC: its functions, its version, the architectures that it knows and its toolkit's headers.
#pragma once

#include "libraries/nvrtc/generated/table.hpp"

#include <latecu/capabilities.hpp>
#include <latecu/late_library.hpp>

#include <string>
#include <vector>

namespace latecu::nvrtc::detail {

using sys::nvrtc::Result;
using sys::nvrtc::success;
using Handle = sys::nvrtc::Program;

/// All of them are in every version from 11.2.
using Functions = sys::nvrtc::Table;

/// All but `library` is empty if none was found.
struct Compiler {
    LateLibrary library;
    Functions functions{};
    int version = 0;
    std::vector<ComputeCapability> architectures{};
    /// Where its toolkit keeps cuda_fp16.h and the like.
    std::vector<std::string> include_folders{};
};

/// Searches on the first call. Where the binary has NVRTC's drop-in, it is the copy that the drop-in calls.
const Compiler& compiler();

/// The same, unless that one has dropped the target and an older one is found that still has it.
const Compiler& compiler_for(ComputeCapability target);

} // namespace latecu::nvrtc::detail
