// Records the first fault, and cancels the work that is running.
#include "emulator/driver/core/faults.hpp"
#include "emulator/driver/core/personality.hpp"
#include "emulator/driver/core/process.hpp"
#include "emulator/driver/core/run_report.hpp"

#include <algorithm>
#include <condition_variable>
#include <set>

namespace latecu::emulator {
namespace {

struct Kernels {
    std::set<RunningWork*> running;
    std::condition_variable_any one_ended;
};

void stop_all_work(sys::Result code, const std::string& cause) {
    auto& process = this_process();
    if (process.fault != sys::success)
        return;
    process.fault = code;
    process.fault_cause = cause;
    for (RunningWork* kernel : singleton<Kernels>().running)
        kernel->cancel();
}

} // namespace

bool Personality::on_finding(const Finding& finding) {
    add_to_run_report(RecordKind::fault, finding.message);
    return true;
}

void report_finding(const Finding& finding) {
    if (personality().on_finding(finding))
        stop_all_work(finding.code, finding.message);
}

void set_fault(sys::Result code, const std::string& cause) {
    if (code == sys::error_deinitialized) // That one only stops what is still running at exit.
        stop_all_work(code, cause);
    else if (this_process().fault == sys::success)
        report_finding({.message = cause, .code = code});
}

void report_fault() {
    const auto& process = this_process();
    if (process.fault != sys::success)
        refuse(process.fault, "earlier work faulted: " + process.fault_cause);
}

RunningWork::RunningWork() {
    singleton<Kernels>().running.insert(this);
}

RunningWork::~RunningWork() {
    singleton<Kernels>().running.erase(this);
    singleton<Kernels>().one_ended.notify_all();
}

void fault_work_using(sys::Deviceptr address, std::size_t size) {
    auto& kernels = singleton<Kernels>();
    const auto is_user = [&](const RunningWork* kernel) { return kernel->uses(address, size); };
    while (std::any_of(kernels.running.begin(), kernels.running.end(), is_user)) {
        set_fault(sys::error_illegal_address, "memory was unmapped while work was using it");
        kernels.one_ended.wait(driver_lock());
    }
}

} // namespace latecu::emulator
