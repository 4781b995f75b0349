// NVRTC as it was found: its functions, and what it can do.
#pragma once

#include <latecu/capabilities.hpp>
#include <latecu/late_library.hpp>

#include <string>
#include <vector>

namespace latecu::nvrtc::detail {

struct OpaqueProgram;
using Handle = OpaqueProgram*;

/// The results that latecu tells apart.
enum Result : int { success = 0, out_of_memory = 1, compilation_failed = 6, builtins_failed = 7 };

/// Each is named as its export less "nvrtc". All of them are in every version from 11.2.
struct Functions {
    const char* (*GetErrorString)(Result);
    Result (*Version)(int* major, int* minor);
    Result (*GetNumSupportedArchs)(int* count);
    Result (*GetSupportedArchs)(int* numbers);
    Result (*CreateProgram)(Handle*, const char* source, const char* name, int header_count, const char* const* headers,
                            const char* const* header_names);
    Result (*DestroyProgram)(Handle*);
    Result (*AddNameExpression)(Handle, const char* expression);
    Result (*CompileProgram)(Handle, int option_count, const char* const* options);
    Result (*GetLoweredName)(Handle, const char* expression, const char** mangled);
    Result (*GetProgramLogSize)(Handle, std::size_t*);
    Result (*GetProgramLog)(Handle, char*);
    Result (*GetCUBINSize)(Handle, std::size_t*);
    Result (*GetCUBIN)(Handle, char*);
    Result (*GetPTXSize)(Handle, std::size_t*);
    Result (*GetPTX)(Handle, char*);
};

/// All but `library` is empty if none was found.
struct Compiler {
    LateLibrary library;
    Functions functions{};
    int version = 0;
    std::vector<ComputeCapability> architectures{};
    /// Where its toolkit keeps cuda_fp16.h and the like.
    std::vector<std::string> include_folders{};
};

/// Searches on the first call.
const Compiler& compiler();

/// The same, unless that one has dropped the target and an older one is found that still has it.
const Compiler& compiler_for(ComputeCapability target);

} // namespace latecu::nvrtc::detail
