// CUDA C++ compiled at run time by NVRTC, which is loaded on first use. Link latecu::nvrtc.
#pragma once

#include <latecu/late_library.hpp>
#include <latecu/module.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace latecu::nvrtc {

/// The outcome of the search for NVRTC, which is made once: whether it is there, and if not, why.
/// LATECU_NVRTC=path names the file to use. It does not initialise the driver, and throws only std::bad_alloc.
const LateLibrary& library();

/// As the driver's: 13000 is 13.0. Zero with no NVRTC.
int version();

/// What it can compile for, oldest first. Empty with no NVRTC. For an older GPU, a Program looks for an older NVRTC.
std::vector<ComputeCapability> architectures();

/// A file for `#include` to find, in memory.
struct Header {
    std::string name;
    std::string text;
};

struct Options {
    /// What the log and `__FILE__` call the source.
    std::string file_name = "kernel.cu";
    std::vector<Header> headers = {};
    /// Searched before the headers of NVRTC's own toolkit, which need no mention.
    std::vector<std::string> include_folders = {};
    /// "NAME" or "NAME=VALUE".
    std::vector<std::string> defines = {};
    /// Kernels and variables to instantiate and find by Program::symbol(), such as "sum<float, 4>" or "&table".
    std::vector<std::string> names = {};
    /// For link_images(): the code may use functions and variables of other images.
    bool relocatable = false;
    /// Yields PTX even where a cubin is possible. The driver must then be at least as new as NVRTC.
    bool ptx = false;
    /// Any other options of NVRTC's, one each, such as "--use_fast_math". An "-arch" replaces latecu's choice.
    std::vector<std::string> flags = {};
};

/// Compiled code, as a plain value. It is a cubin wherever NVRTC knows the architecture, since a driver takes cubins
/// from all of its major version, but no PTX from a later toolkit. For a newer GPU than NVRTC knows, it is PTX.
class Program {
public:
    /// Compiles UTF-8 text. The error for source that does not compile is sys::error_invalid_source, with the log.
    /// For a simulated device it is PTX, with line information.
    Program(Device device, std::string_view source, const Options& options = {});

    /// The same for any architecture. It needs no GPU and no driver.
    Program(ComputeCapability target, std::string_view source, const Options& options = {});

    /// The code in a context, ready to launch. The module does not need this object afterwards.
    Module load(ContextRef context) const;

    /// The code itself: for a Library, for link_images(), or to save. It is valid while this object lives.
    Image image() const noexcept { return image_; }
    bool is_cubin() const noexcept { return is_cubin_; }

    /// The compiler's warnings and remarks.
    const std::string& log() const noexcept { return log_; }

    /// What the module calls one of Options::names, which must be spelled as it was there.
    const std::string& symbol(std::string_view name) const;

private:
    struct Symbol {
        std::string name;
        std::string mangled;
    };

    std::string image_;
    std::string ptx_; ///< That of a cubin, for a driver that cannot run one.
    bool is_cubin_ = false;
    std::string log_;
    std::vector<Symbol> symbols_;
};

} // namespace latecu::nvrtc
