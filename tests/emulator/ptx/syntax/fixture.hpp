// Wraps pieces of PTX into modules, and asks NVIDIA's assembler what it makes of them.
#pragma once

#include "emulator/ptx/syntax/parse.hpp"
#include "emulator/ptx/syntax/queries.hpp"
#include "tests/harness/test.hpp"

using namespace latecu::ptx;

/// The text starts on line 2.
inline std::string module_of(const std::string& text) {
    return ".version 8.0 .target sm_90 .address_size 64\n" + text + "\n";
}

/// The body is on line 2, and may use a few registers of each type, variables and functions.
inline std::string kernel_of(const std::string& body) {
    return module_of(".global .u32 g[4]; .shared .u32 s[4]; .global .texref t; "
                     ".func (.param .b32 y) by_param(.param .b32 x) { ret; } "
                     ".func (.reg .b32 y) by_reg(.reg .b32 x) { ret; } "
                     ".entry k(.param .u64 a) { .reg .pred p<4>; .reg .b16 h<4>; .reg .b32 r<9>; .reg .b64 d<4>; "
                     ".reg .f32 f<4>; .reg .u32 u<4>; .reg .v4 .f32 v; " +
                     body + "\n}");
}

#ifdef LATECU_PTXAS
inline constexpr const char* ptxas_path = LATECU_PTXAS;
#else
inline constexpr const char* ptxas_path = nullptr;
#endif

inline const test::Needs ptxas{"ptxas", [] { return ptxas_path != nullptr; }};

inline test::Finished assemble(const std::string& text) {
    const test::TempDir folder;
    return test::run({ptxas_path, "-arch=sm_90a", "-O0", "-c", folder.write("a.ptx", text), "-o", folder / "a.o"});
}

/// Parses any bytes, and throws std::logic_error if a tree comes of them that points outside itself.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
