#include <latecu/probe.hpp>

#include "loader/core/find_driver.hpp"
#include "loader/core/lock.hpp"
#include "loader/core/release_number.hpp"
#include "loader/core/table.hpp"
#include "loader/diagnosis/candidates.hpp"
#include "loader/diagnosis/devices.hpp"
#include "loader/diagnosis/verdict.hpp"

#include <latecu/detail/turn.hpp>

#include <new>

namespace latecu {

namespace detail {

/// Keeps the process's reports. They are never freed, so that exit handlers and late threads can still read them.
class Prober {
public:
    const Report& report() noexcept {
        if (const Report* standing = standing_report())
            return *standing;
        const Turns::Turn turn(turns_);
        if (const Report* standing = standing_report())
            return *standing;
        try {
            return publish(examine());
        } catch (const std::bad_alloc&) {
            return out_of_memory();
        }
    }

private:
    struct Kept {
        Report report;
        const Kept* earlier; ///< Keeps superseded reports reachable, for leak checkers.
    };

    /// In a forked child any failure stands, since a second `cuInit` there can crash.
    static bool stands(const Report& report) noexcept {
        return forked() ? !report : report.status() != ProbeStatus::not_ready;
    }

    const Report* standing_report() const noexcept {
        const Kept* kept = latest_.load(std::memory_order_acquire);
        return kept && stands(kept->report) ? &kept->report : nullptr;
    }

    const Report& publish(Report fresh) {
        const ForkSafeLock::Guard guard(lock_);
        const Kept* kept = latest_.load(std::memory_order_relaxed);
        // Another thread may have been first, and a program that polls while the system starts must not pile up
        // reports.
        if (!kept || (!stands(kept->report) && fresh.status() != kept->report.status())) {
            kept = new Kept{std::move(fresh), kept};
            latest_.store(kept, std::memory_order_release);
        }
        return kept->report;
    }

    static Verdict start_driver(std::vector<DeviceInfo>& devices) {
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
        return explain_devices(code, devices);
    }

    static Report examine() {
        Report report;
        Verdict verdict = start_driver(report.devices_);
        report.is_cpu_ = driver().is_cpu() && verdict.status == ProbeStatus::ready;
        report.gpu_status_ = report.is_cpu_ ? explain_no_gpu().status : verdict.status;
        report.status_ = verdict.status;
        report.code_ = verdict.code;
        report.summary_ = std::move(verdict.summary);
        report.advice_ = std::move(verdict.advice);
        report.driver_path_ = driver().path();
        report.cuda_version_ = driver().version();
        report.driver_release_ = release_of(driver().path()).c_str();
        report.kernel_module_release_ = os::kernel_module_release().c_str();
        report.candidates_ = candidates_of(driver_facts().attempts);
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

    std::atomic<const Kept*> latest_ = nullptr;
    Turns turns_;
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
