// Finding an NVRTC that is whole, and whose code this driver can load.
#include "libraries/nvrtc/compiler.hpp"

#include "support/path.hpp"
#include "support/text.hpp"

#include <latecu/driver.hpp>
#include <latecu/nvrtc.hpp>

#include <algorithm>
#include <filesystem>

namespace latecu::nvrtc {

using namespace detail;
using latecu::detail::path_from_utf8;
using latecu::detail::text;
using latecu::detail::utf8_of;
using latecu::detail::version_text;
namespace fs = std::filesystem;

namespace {

/// Calls `visit(pointer, export's name)` for every function.
template <class Visit>
void for_each(Functions& functions, Visit visit) {
    visit(functions.Version, "nvrtcVersion");
    visit(functions.GetErrorString, "nvrtcGetErrorString");
    visit(functions.GetNumSupportedArchs, "nvrtcGetNumSupportedArchs");
    visit(functions.GetSupportedArchs, "nvrtcGetSupportedArchs");
    visit(functions.CreateProgram, "nvrtcCreateProgram");
    visit(functions.DestroyProgram, "nvrtcDestroyProgram");
    visit(functions.AddNameExpression, "nvrtcAddNameExpression");
    visit(functions.CompileProgram, "nvrtcCompileProgram");
    visit(functions.GetLoweredName, "nvrtcGetLoweredName");
    visit(functions.GetProgramLogSize, "nvrtcGetProgramLogSize");
    visit(functions.GetProgramLog, "nvrtcGetProgramLog");
    visit(functions.GetCUBINSize, "nvrtcGetCUBINSize");
    visit(functions.GetCUBIN, "nvrtcGetCUBIN");
    visit(functions.GetPTXSize, "nvrtcGetPTXSize");
    visit(functions.GetPTX, "nvrtcGetPTX");
}

/// The folders of a library's file and of any link that led to it.
std::vector<fs::path> folders_of(const LateLibrary& library) {
    const fs::path named = path_from_utf8(library.path());
    std::error_code error;
    const fs::path real = fs::canonical(named, error);
    return {(error ? named : real).parent_path(), named.parent_path()};
}

Compiler describe(const LateLibrary& library) {
    Compiler found{library};
    if (!library)
        return found;
    Functions& functions = found.functions;
    for_each(functions, [&](auto& pointer, const char* name) { library.bind(pointer, name); });

    constexpr int too_many = 1000;
    const auto plausible = [](int number) { return number > 0 && number < too_many; };
    int major = 0;
    int minor = 0;
    if (functions.Version(&major, &minor) == success && plausible(major) && minor >= 0 && minor < 100)
        found.version = major * 1000 + minor * 10;
    int count = 0;
    if (functions.GetNumSupportedArchs(&count) != success || !plausible(count))
        return found;
    std::vector<int> numbers(count);
    if (functions.GetSupportedArchs(numbers.data()) == success)
        for (const int number : numbers)
            found.architectures.push_back({number / 10, number % 10});
    std::sort(found.architectures.begin(), found.architectures.end());
    return found;
}

/// NVRTC opens its other half by bare name when it first compiles, which fails in a folder off the library path.
/// Loading it now makes that name known.
LateLibrary load_builtins(const Compiler& candidate) {
    const int major = candidate.version / 1000;
    const int minor = candidate.version % 1000 / 10;
    LateLibraryOptions options{.file_names = {text("libnvrtc-builtins.so.{}.{}", major, minor),
                                              text("nvrtc-builtins64_{}{}.dll", major, minor)}};
    for (const fs::path& folder : folders_of(candidate.library))
        options.folders.push_back(utf8_of(folder));
    return LateLibrary(options);
}

std::string objection_to(const LateLibrary& library) {
    const Compiler candidate = describe(library);
    if (candidate.version == 0 || candidate.architectures.empty())
        return "it does not tell its version and its architectures";
    if (const int cuda = driver().version(); cuda != 0 && candidate.version / 1000 > cuda / 1000)
        return text("it is NVRTC {}, whose code this driver (CUDA {}) cannot load; use NVRTC {} or update the driver",
                    version_text(candidate.version), version_text(cuda), cuda / 1000);
    if (const LateLibrary builtins = load_builtins(candidate); !builtins)
        return text("it cannot compile without the builtins library of its own version. {}", builtins.summary());
    return {};
}

LateLibrary search() {
    // Newest first; one that is too new for the driver is passed over. Unversioned names cover later releases.
    LateLibraryOptions options{.title = "NVRTC",
                               .file_names = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", "libnvrtc.so",
                                              "nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc64_112_0.dll"},
                               .variable = "LATECU_NVRTC",
                               .check = objection_to};
    Functions unbound{};
    for_each(unbound, [&](auto& /*pointer*/, const char* name) { options.required.emplace_back(name); });
    return LateLibrary(options);
}

/// Toolkits keep their libraries one or two folders down: lib64, bin/x64.
std::vector<std::string> toolkit_headers(const LateLibrary& library) {
    for (const fs::path& folder : folders_of(library)) {
        for (const fs::path& root : {folder.parent_path(), folder.parent_path().parent_path()}) {
            std::error_code unreadable;
            if (fs::exists(root / "include" / "cuda_fp16.h", unreadable))
                return {utf8_of(root / "include"), utf8_of(root / "include" / "cccl")};
        }
    }
    return {};
}

Compiler find_compiler() {
    Compiler found = describe(search());
    if (found.library)
        found.include_folders = toolkit_headers(found.library);
    return found;
}

} // namespace

const Compiler& detail::compiler() {
    // Never destroyed: an object with static storage may compile in its destructor.
    static const Compiler& found = *new Compiler(find_compiler());
    return found;
}

const LateLibrary& library() {
    return compiler().library;
}

int version() {
    return compiler().version;
}

std::vector<ComputeCapability> architectures() {
    return compiler().architectures;
}

} // namespace latecu::nvrtc
