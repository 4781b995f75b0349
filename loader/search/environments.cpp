#include "loader/search/environments.hpp"

#include "loader/core/os.hpp"
#include "support/environment/variable.hpp"

namespace latecu::detail {

namespace {

bool has_entry(std::string_view folder, std::string_view name) noexcept {
    return os::exists(path_in(folder, name).c_str());
}

/// 13 for "cu13", the wheel that the libraries of CUDA 13 share; 0 for a wheel such as "cublas".
int major_of_shared_wheel(std::string_view wheel) noexcept {
    return take_prefix(wheel, "cu") ? leading_number(wheel) : 0;
}

void offer_below(Search& search, std::string_view folder, std::span<const char* const> subfolders) noexcept {
    for (const char* subfolder : subfolders)
        if (has_entry(folder, subfolder))
            search.offer_folder(path_in(folder, subfolder).view(), Origin::known_folder);
}

/// Offers the wheels in one site-packages/nvidia.
void offer_wheels(Search& search, const WheelFilter& filter, std::string_view nvidia) noexcept {
    const std::string_view own = filter.wheel;
    for (const bool shared : {true, false}) {
        for (String wheel; !search.chosen() && os::next_name(nvidia, "", wheel);) {
            const int major = major_of_shared_wheel(wheel.view());
            if (shared ? major != 0 && (filter.cuda_major == 0 || filter.cuda_major == major)
                       : major == 0 && (own.empty() || own == wheel.view()))
                offer_below(search, path_in(nvidia, wheel.view()).view(), os::layout.in_wheel);
        }
    }
}

void offer_packages(Search& search, const WheelFilter& filter, std::string_view packages) noexcept {
    offer_wheels(search, filter, path_in(packages, "nvidia").view());
}

/// A virtual environment or a conda one. pip installs into both, and what it adds to conda's is the later choice.
void offer_environment(Search& search, const WheelFilter& filter, std::string_view prefix, bool conda) noexcept {
    for (const char* name : os::layout.python) {
        const String folder = path_in(prefix, name);
        offer_packages(search, filter, path_in(folder.view(), "site-packages").view());
        for (String python; os::next_name(folder.view(), "python3", python);)
            offer_packages(search, filter,
                           path_in(path_in(folder.view(), python.view()).view(), "site-packages").view());
    }
    if (conda)
        offer_below(search, prefix, os::layout.in_conda);
}

/// Looks above a binary only where the names on its path show that it was installed there. Any other folder above it
/// may be one such as /tmp, in which anyone can put a library.
void search_own_environment(Search& search, const WheelFilter& filter, std::string_view binary) noexcept {
    const auto offer_if_environment = [&](std::string_view prefix) {
        if (const bool conda = has_entry(prefix, "conda-meta"); conda || has_entry(prefix, "pyvenv.cfg"))
            offer_environment(search, filter, prefix, conda);
    };
    std::string_view folder = folder_of(binary);
    offer_packages(search, filter, folder);
    offer_if_environment(folder);
    for (; os::is_absolute(folder) && !search.chosen(); folder = folder_of(folder)) {
        const std::string_view name = file_name(folder);
        if (name == "site-packages" || name == "dist-packages")
            offer_packages(search, filter, folder);
        else if (has_entry(folder, "__init__.py") && !has_entry(folder_of(folder), "__init__.py"))
            offer_packages(search, filter, folder_of(folder));
        else if (list_contains("bin lib lib64 libexec Lib Library Scripts", ' ', name))
            offer_if_environment(folder_of(folder));
    }
}

} // namespace

void search_environments(Search& search, const WheelFilter& filter) noexcept {
    if (is_privileged_process()) // a hard link would put a setuid program in any folder
        return;
    for (int index = 0; !search.chosen(); ++index) {
        const String binary = os::calling_binary(index);
        if (binary.empty())
            break;
        search_own_environment(search, filter, binary.view());
        if (const String real = os::real_path(binary.c_str()); !search.chosen() && real.view() != binary.view())
            search_own_environment(search, filter, real.view());
    }
    for (const std::string_view variable : {"VIRTUAL_ENV", "CONDA_PREFIX"})
        if (const EnvironmentVariable prefix(variable.data()); !search.chosen() && os::is_absolute(prefix.text()))
            offer_environment(search, filter, prefix.text(), variable == "CONDA_PREFIX");
}

void search_installation(Search& search, const WheelFilter& filter, const char* member) noexcept {
    const String real = os::real_path(member);
    for (const std::string_view folder : {folder_of(real.view()), folder_of(member)}) {
        search.offer_folder(folder, Origin::known_folder);
        // nvidia/cublas/lib, or nvidia\cu13\bin\x86_64. The folders of a system are not wheels.
        std::string_view above = folder_of(folder_of(folder));
        if (file_name(folder_of(folder)) == "bin")
            above = folder_of(above);
        if (file_name(above) == "nvidia")
            offer_wheels(search, filter, above);
    }
}

} // namespace latecu::detail
