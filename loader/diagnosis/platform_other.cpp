// Windows, and the systems without CUDA: there are no device nodes or kernel modules to look at.
#include "loader/diagnosis/platform.hpp"

namespace latecu::detail {

std::optional<DeniedNode> denied_device_node() {
    return std::nullopt;
}

std::string install_advice() {
    return "CUDA needs an NVIDIA GPU and NVIDIA's driver, on Windows or Linux. The CUDA toolkit is not needed.";
}

std::string no_device_advice() {
    return "See whether nvidia-smi lists a GPU, and that the system has not disabled it.";
}

std::string unknown_error_advice() {
    return "Restart the machine, and if that does not help, reinstall the NVIDIA driver.";
}

bool may_be_forked_copy() {
    return false;
}

bool under_address_sanitizer() {
    return false;
}

} // namespace latecu::detail
