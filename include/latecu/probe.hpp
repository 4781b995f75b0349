// Whether CUDA works here, and if not, why. Nothing here throws, prints or exits.
#pragma once

#include <latecu/capabilities.hpp>
#include <latecu/diagnosis.hpp>
#include <latecu/driver.hpp>

#include <span>
#include <string>
#include <vector>

namespace latecu {

namespace detail {
class Prober;
}

/// A LATECU_ variable whose value was not understood, and so changed nothing. The texts are valid UTF-8, with control
/// characters and stray bytes escaped.
struct IgnoredVariable {
    std::string name;   ///< "LATECU_CPU".
    std::string value;  ///< Of a list, the one item that was ignored.
    std::string reason; ///< "1 or 0 was expected".
};

/// What `probe()` found.
class Report {
public:
    /// Whether there is a device to use: a GPU, or the CPU device.
    explicit operator bool() const noexcept { return status_ == ProbeStatus::ready; }

    ProbeStatus status() const noexcept { return status_; }

    /// Whether kernels will run on the CPU, as they can in a program that links latecu::cpu.
    bool is_cpu() const noexcept { return is_cpu_; }

    /// On the CPU device, why no GPU is used: `disabled` if the CPU was forced. Otherwise the same as `status()`.
    ProbeStatus gpu_status() const noexcept { return gpu_status_; }

    /// The outcome in one line of valid UTF-8, with control characters escaped.
    const std::string& summary() const noexcept { return summary_; }

    /// What the user can do, in a few sentences. With a GPU ready it is empty, unless trouble lies ahead. It ends
    /// with a sentence for each of `ignored_variables()`.
    const std::string& advice() const noexcept { return advice_; }

    /// The driver's result behind a failure, or the nearest one where the driver was not asked.
    sys::Result code() const noexcept { return code_; }

    /// The file that was loaded; empty with no driver, and on the CPU device.
    const std::string& driver_path() const noexcept { return driver_path_; }

    /// The CUDA version that the driver supports, such as 13020; 0 with no driver.
    int cuda_version() const noexcept { return cuda_version_; }

    /// The driver library's release, such as "580.65.06"; empty where its file name does not tell.
    const std::string& driver_release() const noexcept { return driver_release_; }

    /// The release of NVIDIA's Linux kernel module; empty where none is loaded.
    const std::string& kernel_module_release() const noexcept { return kernel_module_release_; }

    /// Every place that the search considered, in order.
    std::span<const Candidate> candidates() const noexcept { return candidates_; }

    /// The devices, by ordinal; none unless CUDA is ready.
    std::span<const DeviceInfo> devices() const noexcept { return devices_; }

    /// The simulator's variables are included where it is the driver.
    std::span<const IgnoredVariable> ignored_variables() const noexcept { return ignored_variables_; }

private:
    friend class detail::Prober;
    Report() = default;

    ProbeStatus status_ = ProbeStatus::init_failed;
    ProbeStatus gpu_status_ = ProbeStatus::init_failed;
    bool is_cpu_ = false;
    sys::Result code_ = sys::error_out_of_memory;
    int cuda_version_ = 0;
    std::string summary_;
    std::string advice_;
    std::string driver_path_;
    std::string driver_release_;
    std::string kernel_module_release_;
    std::vector<Candidate> candidates_;
    std::vector<DeviceInfo> devices_;
    std::vector<IgnoredVariable> ignored_variables_;
};

/// Loads and starts the driver (about 0.1 s on the first call), and creates no context. Safe from any thread.
///
/// The report never changes and stays valid until exit. Later calls return the same one, except after `not_ready`,
/// when it tries again, and in a forked child, which gets `forked` or its parent's failure.
const Report& probe() noexcept;

/// The report's candidates, without starting the driver. Empty if memory runs out.
std::vector<Candidate> driver_candidates() noexcept;

/// What LATECU_CPU asks for: `automatic` if it is unset or not understood. Loads nothing.
CpuUse cpu_use_in_environment() noexcept;

} // namespace latecu
