// Starts the driver, and builds and keeps the report.
#include <latecu/probe.hpp>

#include "loader/core/find_driver.hpp"
#include "loader/core/lock.hpp"
#include "loader/core/release_number.hpp"
#include "loader/core/table.hpp"
#include "loader/diagnosis/candidates.hpp"
#include "loader/diagnosis/devices.hpp"
#include "loader/diagnosis/explain.hpp"
#include "loader/diagnosis/ignored_variables.hpp"

#include <latecu/detail/publish.hpp>

#include <new>

namespace latecu {

namespace detail {

/// Keeps the process's reports. They are never freed, so that exit handlers and late threads can still read them.
class Prober {
public:
    const Report& report() noexcept try {
        if (forked())
            return report_in_forked_child();
        // `not_ready` is kept aside, so that the next call tries again and a program that polls piles up no reports.
        const auto final_report = [this]() -> const Report* {
            const Report* const fresh = new Report(examine());
            if (fresh->status() != ProbeStatus::not_ready)
                return fresh;
            publish(not_ready_, fresh, discard);
            return nullptr;
        };
        const Report* const kept = compute_once(final_, lease_, final_report, discard);
        return kept ? *kept : *not_ready_.load(std::memory_order_acquire);
    } catch (const std::bad_alloc&) {
        return out_of_memory();
    }

private:
    static void discard(const Report* unwanted) { delete unwanted; }

    /// The parent's failure stands, since a second `cuInit` here can crash.
    const Report& report_in_forked_child() {
        const Report* inherited = final_.load(std::memory_order_acquire);
        if (!inherited)
            inherited = not_ready_.load(std::memory_order_acquire);
        if (inherited && !*inherited)
            return *inherited;
        return *compute_once(
            in_child_, lease_, [] { return new Report(examine()); }, discard);
    }

    /// Holds working GPUs to the program's requirements, unless the search has done so already.
    static Diagnosis check_suitability(Diagnosis ready, std::vector<DeviceInfo>& devices) {
        const std::optional<Suitability> known = suitability_in_search();
        const Suitability suitability = known ? *known : check_devices(devices, {program_requirements()});
        if (!suitability.first_suitable)
            devices.clear();
        return explain_suitability(suitability, std::move(ready));
    }

    static Diagnosis start_driver(std::vector<DeviceInfo>& devices) {
        if (load_status() != ProbeStatus::ready)
            return explain_load();
        if (forked())
            return explain_fork();
        before_init();
        if (const sys::Result code = driver().Init(0); code != sys::success)
            return driver().is_cpu() ? explain_cpu_failure(code) : explain_init(code);
        const sys::Result code = describe_devices(devices);
        if (driver().is_cpu())
            return code == sys::success ? explain_cpu(devices.front()) : explain_cpu_failure(code);
        Diagnosis diagnosis = explain_devices(code, devices);
        return diagnosis.status == ProbeStatus::ready ? check_suitability(std::move(diagnosis), devices) : diagnosis;
    }

    static Report examine() {
        Report report;
        Diagnosis diagnosis = start_driver(report.devices_);
        report.is_cpu_ = driver().is_cpu() && diagnosis.status == ProbeStatus::ready;
        report.gpu_status_ = report.is_cpu_ ? explain_no_gpu().status : diagnosis.status;
        report.status_ = diagnosis.status;
        report.code_ = diagnosis.code;
        report.summary_ = std::move(diagnosis.summary);
        report.advice_ = std::move(diagnosis.advice);
        report.driver_path_ = driver().path();
        report.cuda_version_ = driver().version();
        report.driver_release_ = release_of(driver().path()).c_str();
        report.kernel_module_release_ = os::kernel_module_release().c_str();
        report.candidates_ = candidates_of(driver_facts().attempts);
        report.ignored_variables_ = find_ignored_variables();
        for (const IgnoredVariable& variable : report.ignored_variables_)
            report.advice_.append(report.advice_.empty() ? "" : " ").append(ignored_variable_sentence(variable));
        return report;
    }

    /// Needs no heap: the summary is short enough to sit inside its string. The next call tries again.
    const Report& out_of_memory() noexcept {
        const ForkSafeLock::Guard guard(lock_);
        if (!spare_) {
            spare_ = new (spare_storage_) Report;
            spare_->summary_ = "Out of memory";
        }
        return *spare_;
    }

    std::atomic<const Report*> final_ = nullptr;
    std::atomic<const Report*> not_ready_ = nullptr;
    std::atomic<const Report*> in_child_ = nullptr;
    Lease lease_;
    ForkSafeLock lock_;
    Report* spare_ = nullptr;
    alignas(Report) unsigned char spare_storage_[sizeof(Report)] = {};
};

namespace {
constinit Prober prober;
}

} // namespace detail

const Report& probe() noexcept {
    return detail::prober.report();
}

std::vector<Candidate> driver_candidates() noexcept {
    try {
        return detail::candidates_of(detail::driver_facts().attempts);
    } catch (const std::bad_alloc&) {
        return {};
    }
}

} // namespace latecu
