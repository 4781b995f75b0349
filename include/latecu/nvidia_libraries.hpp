// Which of NVIDIA's other libraries this machine has, for programs that report on it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace latecu {

/// One library, in the copy that a program would get if it took any CUDA major.
struct NvidiaLibrary {
    std::string title;   ///< "cuBLAS".
    std::string path;    ///< Empty if none was found.
    std::string version; ///< Its own, such as "12.6.3"; empty if it does not tell.
    int cuda_major = 0;  ///< Of the toolkit that it is from; 0 if that does not show, and for NVML.
    bool suits_driver =
        false;           ///< False if it was not found, if there is no driver, or if it cannot work with this one.
    std::string summary; ///< The outcome in one line.
    std::string advice;  ///< What the user can do; empty if it loaded and suits.
};

/// The names that `inspect_nvidia_library` takes, as in latecu::dropin_NAME: "nvml", "cublas", "cublaslt" and so on.
std::vector<std::string> nvidia_library_names();

/// Searches for a library, and loads it until exit: if no copy suits the driver, one that does not. It loads the driver
/// too, and starts neither. An unknown name is reported in `summary`.
NvidiaLibrary inspect_nvidia_library(std::string_view name);

} // namespace latecu
