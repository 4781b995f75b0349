// Where NVIDIA's software lives on Linux.
#include "loader/core/os.hpp"
#include "loader/core/posix/file.hpp"
#include "loader/core/release_number.hpp"

#include <unistd.h>

#include <algorithm>

namespace latecu::detail::os {

void search_driver(Search& search) noexcept {
    // Under WSL only the driver that Windows supplies can work, whatever else has been installed.
    search.offer_fixed_folder("/usr/lib/wsl/lib", Origin::known_folder);
    search_system(search);
    for (const char* folder : {
             "/run/opengl-driver/lib",            // NixOS
             "/usr/local/nvidia/lib64",           // Google Kubernetes Engine
             "/usr/local/nvidia/lib",             // older container runtimes
             "/usr/lib/aarch64-linux-gnu/nvidia", // Jetson
             "/usr/lib/aarch64-linux-gnu/tegra",  // older Jetson
         })
        search.offer_fixed_folder(folder, Origin::known_folder);
}

void search_toolkits(Search& search) noexcept {
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"})
        if (const String prefix = environment(variable); !prefix.empty())
            for (const char* folder : {"/lib64", "/lib"})
                search.offer_folder(String{prefix.view(), folder}.view(), Origin::known_folder);
    for (const char* folder : {"/usr/local/cuda/lib64", "/opt/cuda/lib64"})
        search.offer_fixed_folder(folder, Origin::known_folder);
}

String kernel_module_release() noexcept {
    // The first holds the release alone. Sandboxes that hide it may still have the second, which holds a sentence.
    for (const char* path : {"/sys/module/nvidia/version", "/proc/driver/nvidia/version"}) {
        const String contents = File(path).read_text(0, 255);
        std::string_view lines = contents.view();
        for (std::string_view line = take_until(lines, '\n'); !line.empty();)
            if (const std::string_view word = take_until(line, ' '); is_release(word))
                return {word};
    }
    return {};
}

std::span<const char* const> driver_compilers() noexcept {
    static constexpr const char* names[] = {"libnvidia-ptxjitcompiler.so.1", "libnvidia-nvvm.so.4"};
    return names;
}

bool system_has_gpu() noexcept {
    // Not /dev/nvidiactl: the driver creates that on any machine where root has tried it.
    const auto signs = {"/sys/module/nvidia", "/proc/driver/nvidia", "/dev/dxg", "/dev/nvmap"};
    return std::any_of(signs.begin(), signs.end(), [](const char* path) {
        return access(String{root, path}.c_str(), F_OK) == 0;
    });
}

} // namespace latecu::detail::os
