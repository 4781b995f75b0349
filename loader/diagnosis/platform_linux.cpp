// Checks device nodes, containers, WSL and forks on Linux, to explain why the driver did not start.
#include "loader/diagnosis/platform.hpp"

#include "loader/core/os.hpp"
#include "support/text.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace latecu::detail {

namespace {

std::string fixed_path(std::string_view path) {
    return text("{}{}", os::root, path);
}

bool exists(std::string_view path) {
    return access(fixed_path(path).c_str(), F_OK) == 0;
}

/// Asks without opening, which would wake the GPU. The answer takes in access lists and the device cgroup.
bool denied(const std::string& path) {
    return faccessat(AT_FDCWD, path.c_str(), R_OK | W_OK, AT_EACCESS) != 0 && (errno == EACCES || errno == EPERM);
}

DeniedNode describe_node(const std::string& path) {
    struct stat status {};
    stat(path.c_str(), &status);
    std::string names(1 << 16, '\0'); // the record lists every member
    group record{};
    group* found = nullptr;
    getgrgid_r(status.st_gid, &record, names.data(), names.size(), &found);
    const bool group_only = (status.st_mode & 0060) == 0060 && (status.st_mode & 0006) != 0006;
    return {path, found ? found->gr_name : text("{}", status.st_gid), group_only};
}

} // namespace

std::optional<DeniedNode> denied_device_node() {
    // The last three are those of WSL and Jetson.
    for (const char* node : {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/dxg", "/dev/nvmap", "/dev/nvhost-ctrl-gpu"})
        if (const std::string path = fixed_path(node); denied(path))
            return describe_node(path);

    // A scheduler hides the GPUs of other jobs in this way, so it is a fault only if none is left.
    std::string first_denied;
    for (int minor = 0; minor < 32; ++minor) {
        const std::string node = text("/dev/nvidia{}", minor);
        if (!exists(node))
            continue;
        if (!denied(fixed_path(node)))
            return std::nullopt;
        if (first_denied.empty())
            first_denied = fixed_path(node);
    }
    return first_denied.empty() ? std::nullopt : std::optional(describe_node(first_denied));
}

std::string install_advice() {
    if (exists("/dev/dxg"))
        return "Under WSL the driver comes from Windows: install NVIDIA's driver there, and none inside Linux.";
    if (exists("/.flatpak-info")) {
        std::string release = os::kernel_module_release().c_str();
        std::replace(release.begin(), release.end(), '.', '-');
        return text("This is a Flatpak, which gets the driver from an extension of the host's driver release: run "
                    "`flatpak update` on the host, or `flatpak install org.freedesktop.Platform.GL.nvidia-{}`.",
                    release.empty() ? "RELEASE" : release);
    }
    if (exists("/.dockerenv") || exists("/run/.containerenv"))
        return "This is a container, which gets the driver from its host: start it with the NVIDIA Container Toolkit "
               "(docker run --gpus all) and `compute` among NVIDIA_DRIVER_CAPABILITIES.";
    if (const String release = os::kernel_module_release(); !release.empty())
        return text("The kernel module {} is loaded, so install the package of that release that holds libcuda.so.1.",
                    release.view());
    return "If this machine has an NVIDIA GPU, install NVIDIA's driver. The CUDA toolkit is not needed.";
}

std::string no_device_advice() {
    if (!os::system_has_gpu())
        return "NVIDIA's kernel module is not loaded. If this machine has an NVIDIA GPU, run `sudo modprobe nvidia` "
               "and read `dmesg`; Secure Boot refuses a module that is not signed.";
    return "See whether nvidia-smi lists a GPU. A container or a batch job has only those that it was given "
           "(docker run --gpus all).";
}

std::string unknown_error_advice() {
    if (!exists("/dev/nvidia-uvm") && !exists("/dev/dxg"))
        return "/dev/nvidia-uvm is missing. Run `sudo nvidia-modprobe -u -c 0`; for a container, run it on the host "
               "and start the container again.";
    return "This is common after a suspend. Stop the programs that use CUDA and run "
           "`sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm`, or restart the machine.";
}

bool may_be_forked_copy() {
    char line[256] = {};
    if (std::FILE* file = std::fopen("/proc/self/stat", "re")) {
        line[std::fread(line, 1, sizeof line - 1, file)] = '\0';
        std::fclose(file);
    }
    // The flags are the seventh field after the program's name. Sandboxes and emulators leave them at 0.
    const char* field = std::strrchr(line, ')');
    for (int count = 0; field && count < 7; ++count)
        field = std::strchr(field + 1, ' ');
    constexpr unsigned long forked_without_exec = 0x40;
    const unsigned long flags = field ? std::strtoul(field, nullptr, 10) : 0;
    return flags == 0 || (flags & forked_without_exec) != 0;
}

bool under_address_sanitizer() {
    return os::find_symbol(RTLD_DEFAULT, "__asan_init") != nullptr;
}

} // namespace latecu::detail
