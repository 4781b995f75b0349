// Finds an NVRTC whose code this driver can load, and the headers that go with it.
#include "libraries/nvrtc/compiler.hpp"

#include "libraries/catalog/catalog.hpp"
#include "libraries/catalog/dropin_major.hpp"
#include "libraries/catalog/find.hpp"
#include "loader/late/access.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <latecu/driver.hpp>
#include <latecu/nvrtc.hpp>

#include <algorithm>
#include <filesystem>

namespace latecu::nvrtc {

using namespace detail;
using latecu::detail::Attempt;
using latecu::detail::LateLibraryAccess;
using latecu::detail::Outcome;
using latecu::detail::path_from_utf8;
using latecu::detail::text;
using latecu::detail::utf8_of;
using latecu::detail::version_text;
namespace fs = std::filesystem;

namespace {

/// The folders of a library's file and of any link that led to it.
std::vector<fs::path> folders_of(const LateLibrary& library) {
    const fs::path named = path_from_utf8(library.path());
    std::error_code error;
    const fs::path real = fs::canonical(named, error);
    return {(error ? named : real).parent_path(), named.parent_path()};
}

Compiler bind_compiler(const LateLibrary& library) {
    Compiler found{library};
    if (!library)
        return found;
    Functions& functions = found.functions;
    functions.for_each([&](auto& pointer, const char* name) { library.bind(pointer, name); });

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

bool is_usable(Attempt& attempt, const Compiler& candidate) {
    if (candidate.version == 0 || candidate.architectures.empty())
        return attempt.fail(Outcome::rejected, {"it does not tell its version and its architectures"});
    if (const int cuda = driver().version(); cuda != 0 && candidate.version / 1000 > cuda / 1000)
        return attempt.fail(
            Outcome::too_new,
            {text("it is NVRTC {}, whose code this driver (CUDA {}) cannot load; use NVRTC {} or update the driver",
                  version_text(candidate.version), version_text(cuda), cuda / 1000)});
    return true;
}

bool check_candidate(Attempt& attempt, void* library, void* /*context*/) noexcept {
    try {
        return is_usable(attempt, bind_compiler(LateLibraryAccess::from_result(
                                      {.library = library, .path = {attempt.path.view()}})));
    } catch (const std::exception& error) {
        return attempt.fail(Outcome::rejected, {error.what()});
    }
}

/// Where an installation keeps cuda_fp16.h and the like, by the layout that it has.
std::vector<std::string> toolkit_include_folders(const LateLibrary& library) {
    std::error_code unreadable;
    const auto has_headers = [&](const fs::path& root) {
        return fs::exists(root / "include" / "cuda_fp16.h", unreadable);
    };
    for (const fs::path& folder : folders_of(library)) {
        // Toolkits keep their libraries one or two folders down: lib64, bin/x64.
        const fs::path above = folder.parent_path();
        std::vector roots{above, above.parent_path()};
        // conda keeps its headers under targets/.
        for (const auto& target : fs::directory_iterator(above / "targets", unreadable))
            roots.push_back(target.path());
        if (const auto root = std::find_if(roots.begin(), roots.end(), has_headers); root != roots.end())
            return {utf8_of(*root / "include"), utf8_of(*root / "include" / "cccl")};
        // Before CUDA 13, each part has a wheel of its own.
        if (const fs::path wheels = above.parent_path(); has_headers(wheels / "cuda_runtime"))
            return {utf8_of(wheels / "cuda_runtime" / "include"), utf8_of(wheels / "cuda_nvcc" / "include"),
                    utf8_of(wheels / "cuda_cccl" / "include")};
    }
    return {};
}

/// A `cuda_major` of 0 takes any.
Compiler find_compiler(int cuda_major) {
    std::vector<const char*> symbols;
    Functions unbound{};
    unbound.for_each([&](auto& /*pointer*/, const char* name) { symbols.push_back(name); });
    Compiler found = bind_compiler(LateLibraryAccess::from_result(
        find_nvidia_library(latecu::detail::catalog::nvrtc,
                            {.cuda_major = cuda_major, .symbols = symbols, .check_loaded = check_candidate})));
    if (found.library)
        found.include_folders = toolkit_include_folders(found.library);
    return found;
}

template <int cuda_major>
const Compiler& compiler_of_major() {
    static constinit Once<Compiler> once;
    return once.get([] { return find_compiler(cuda_major); });
}

} // namespace

const Compiler& detail::compiler() {
    static constinit Once<Compiler> once;
    return once.get([] { return find_compiler(dropin_major(latecu::detail::catalog::nvrtc)); });
}

const Compiler& detail::compiler_for(ComputeCapability target) {
    const auto covers = [&](const Compiler& found) { return found.library && found.architectures.front() <= target; };
    const Compiler& newest = compiler();
    if (!newest.library || covers(newest))
        return newest;
    if (newest.version >= 13000 && covers(compiler_of_major<12>()))
        return compiler_of_major<12>();
    if (newest.version >= 12000 && covers(compiler_of_major<11>()))
        return compiler_of_major<11>();
    return newest;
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
