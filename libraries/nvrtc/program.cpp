// Compiles source with NVRTC: chooses the options and the target, runs the compiler and collects its output.
#include <latecu/nvrtc.hpp>

#include "api/core/call.hpp"
#include "libraries/nvrtc/compiler.hpp"
#include "loader/core/os.hpp"
#include "loader/core/table.hpp"

#include <algorithm>

namespace latecu::nvrtc {

using namespace detail;
using latecu::detail::refuse;
using latecu::detail::text;
using latecu::detail::version_text;

namespace {

const char* c_string(const std::string& value, const char* what) {
    if (value.find('\0') != std::string::npos)
        refuse("nvrtc", text("{} has a NUL in it", what));
    return value.c_str();
}

/// Drops the byte-order mark that editors add, and the final NUL of embedded text.
std::string clean_source(std::string_view source, const std::string& name) {
    if (source.starts_with("\xEF\xBB\xBF"))
        source.remove_prefix(3);
    if (source.ends_with('\0') && !source.starts_with("\xFF\xFE"))
        source.remove_suffix(1);
    if (source.find('\0') != std::string_view::npos)
        refuse("nvrtc", text("{} has a NUL in it; if it is UTF-16, save it as UTF-8", name), sys::error_invalid_source);
    return std::string(source);
}

/// The option that names the best code which this NVRTC can make for the target.
std::string architecture_flag(const Compiler& nvrtc, ComputeCapability target, bool ptx) {
    const std::vector<ComputeCapability>& known = nvrtc.architectures;
    const auto later = std::upper_bound(known.begin(), known.end(), target);
    if (later == known.begin())
        refuse("nvrtc",
               text("NVRTC {} compiles for compute capability {} and later, not {}; put an older one on the "
                    "library path, or set LATECU_NVRTC to it",
                    version_text(nvrtc.version), to_string(known.front()), to_string(target)),
               sys::error_no_binary_for_gpu);
    // A GPU that NVRTC does not know has a driver newer than NVRTC, which can therefore compile its PTX.
    const ComputeCapability best = *std::prev(later);
    return text("--gpu-architecture={}_{}{}", best == target && !ptx ? "sm" : "compute", best.major, best.minor);
}

std::vector<std::string> command_line(const Compiler& nvrtc, ComputeCapability target, const Options& options) {
    std::vector<std::string> flags = options.flags;
    const auto names_architecture = [](const std::string& flag) {
        return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture");
    };
    if (std::none_of(flags.begin(), flags.end(), names_architecture))
        flags.push_back(architecture_flag(nvrtc, target, options.ptx));
    if (options.relocatable)
        flags.emplace_back("--relocatable-device-code=true");
    for (const std::string& define : options.defines)
        flags.push_back("--define-macro=" + define);
    for (const auto* const folders : {&options.include_folders, &nvrtc.include_folders})
        for (const std::string& folder : *folders)
            flags.push_back("--include-path=" + folder);
    // For its cache NVRTC would start the driver, even with CUDA turned off, and the process could no longer fork.
    if (nvrtc.version >= 12090 && !latecu::detail::driver_started())
        flags.emplace_back("--no-cache");
    return flags;
}

sys::Result nearest_code(Result result) {
    switch (result) {
    case sys::nvrtc::error_out_of_memory:
        return sys::error_out_of_memory;
    case sys::nvrtc::error_compilation:
        return sys::error_invalid_source;
    case sys::nvrtc::error_builtin_operation_failure:
        return sys::error_jit_compiler_not_found;
    default:
        return sys::error_invalid_value;
    }
}

/// Puts back the thread's locale, which some versions change.
class LocaleGuard {
public:
    LocaleGuard() = default;
    LocaleGuard(const LocaleGuard&) = delete;
    LocaleGuard& operator=(const LocaleGuard&) = delete;
    ~LocaleGuard() { latecu::detail::os::set_thread_locale(locale_); }

private:
    void* locale_ = latecu::detail::os::thread_locale();
};

/// Whether the driver is an emulated one, which runs only PTX. One that is too old for this NVRTC's PTX is still given
/// a cubin, since a test may have registered host functions for its kernels.
bool needs_ptx() {
    return latecu::detail::runs_only_ptx() && version() <= driver().version();
}

/// Asks for PTX if the driver needs it, with line information so that the simulator can name a mistake's line.
Options adapt_to_driver(Options options) {
    if (!needs_ptx())
        return options;
    options.ptx = true;
    const auto gives_lines = [](const std::string& flag) {
        return flag == "-G" || flag == "--device-debug" || flag == "-lineinfo" || flag == "--generate-line-info";
    };
    if (std::none_of(options.flags.begin(), options.flags.end(), gives_lines))
        options.flags.emplace_back("--generate-line-info");
    return options;
}

/// One program of NVRTC's, from its source to its outputs.
class Compilation {
public:
    Compilation(const Compiler& compiler, std::string_view source, const Options& options)
        : nvrtc_(compiler.functions), version_(compiler.version) {
        std::vector<std::string> texts;
        for (const Header& header : options.headers)
            texts.push_back(clean_source(header.text, header.name));
        std::vector<const char*> contents;
        std::vector<const char*> names;
        for (std::size_t index = 0; index < texts.size(); ++index) {
            contents.push_back(texts[index].c_str());
            names.push_back(c_string(options.headers[index].name, "a header's name"));
        }
        check(nvrtc_.CreateProgram(&program_, clean_source(source, options.file_name).c_str(),
                                   c_string(options.file_name, "the file's name"), static_cast<int>(names.size()),
                                   contents.data(), names.data()),
              "nvrtcCreateProgram");
    }

    Compilation(const Compilation&) = delete;
    Compilation& operator=(const Compilation&) = delete;
    ~Compilation() { nvrtc_.DestroyProgram(&program_); }

    void add_name(const std::string& name) {
        check(nvrtc_.AddNameExpression(program_, c_string(name, "a name")), "nvrtcAddNameExpression");
    }

    /// Returns the log.
    std::string run(const std::vector<std::string>& flags) {
        std::vector<const char*> pointers;
        pointers.reserve(flags.size());
        for (const std::string& flag : flags)
            pointers.push_back(c_string(flag, "an option"));
        const Result result = nvrtc_.CompileProgram(program_, static_cast<int>(pointers.size()), pointers.data());
        std::string log = read_text(nvrtc_.GetProgramLogSize, nvrtc_.GetProgramLog, "nvrtcGetProgramLog");
        check(result, "nvrtcCompileProgram", log);
        return log;
    }

    std::string mangled(const std::string& name) const {
        const char* found = nullptr;
        check(nvrtc_.GetLoweredName(program_, name.c_str(), &found), "nvrtcGetLoweredName");
        return found;
    }

    /// Empty if the architecture was a virtual one.
    std::string cubin() const { return read(nvrtc_.GetCUBINSize, nvrtc_.GetCUBIN, "nvrtcGetCUBIN"); }
    std::string ptx() const { return read_text(nvrtc_.GetPTXSize, nvrtc_.GetPTX, "nvrtcGetPTX"); }

private:
    using GetSize = Result (*)(Handle, std::size_t*);
    using GetBytes = Result (*)(Handle, char*);

    void check(Result result, const char* function, const std::string& log = {}) const {
        if (result == success)
            return;
        const char* const name = nvrtc_.GetErrorString(result);
        throw Error(nearest_code(result), function,
                    text("{} of NVRTC {} failed with {} ({}).{}{}", function, version_text(version_),
                         name != nullptr ? name : "an unknown code", static_cast<int>(result),
                         log.empty() ? "" : " The compiler said:\n", log));
    }

    std::string read(GetSize get_size, GetBytes get_bytes, const char* function) const {
        std::size_t size = 0;
        check(get_size(program_, &size), function);
        std::string bytes(size, '\0');
        if (size != 0)
            check(get_bytes(program_, bytes.data()), function);
        return bytes;
    }

    std::string read_text(GetSize get_size, GetBytes get_bytes, const char* function) const {
        std::string bytes = read(get_size, get_bytes, function);
        bytes.resize(std::min(bytes.size(), bytes.find('\0')));
        return bytes;
    }

    const Functions& nvrtc_;
    int version_;
    Handle program_ = nullptr;
};

} // namespace

Program::Program(Device device, std::string_view source, const Options& options)
    : Program(device.compute_capability(), source, adapt_to_driver(options)) {}

Program::Program(ComputeCapability target, std::string_view source, const Options& options) {
    const LocaleGuard guard;
    const Compiler& nvrtc = compiler_for(target);
    if (!nvrtc.library)
        throw Error(sys::error_jit_compiler_not_found, "nvrtc",
                    text("{}. {}", nvrtc.library.summary(), nvrtc.library.advice()));

    Compilation compilation(nvrtc, source, options);
    for (const std::string& name : options.names)
        compilation.add_name(name);
    log_ = compilation.run(command_line(nvrtc, target, options));
    for (const std::string& name : options.names)
        symbols_.push_back({name, compilation.mangled(name)});

    if (!options.ptx)
        image_ = compilation.cubin();
    is_cubin_ = !image_.empty();
    (is_cubin_ ? ptx_ : image_) = compilation.ptx();
    if (image_.empty())
        refuse("nvrtc", "with these flags NVRTC makes neither a cubin nor PTX");
}

Module Program::load(ContextRef context) const {
    return {context, !ptx_.empty() && needs_ptx() ? Image(ptx_) : image()};
}

const std::string& Program::symbol(std::string_view name) const {
    for (const Symbol& symbol : symbols_)
        if (symbol.name == name)
            return symbol.mangled;
    refuse("nvrtc", text("\"{}\" was not among the Options::names that the program was compiled with", name),
           sys::error_not_found);
}

} // namespace latecu::nvrtc
