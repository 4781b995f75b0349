// Faults, such as an illegal address. As on a GPU a fault is sticky: it ends all running work, and later calls report
// it.
#pragma once

#include "emulator/driver/core/finding.hpp"
#include "emulator/driver/core/refusal.hpp"

namespace latecu::emulator {

/// Reports a finding, and sets a fault unless the personality lets the program go on. For a caller that holds the lock.
void report_finding(const Finding& finding);
/// Reports a fault that has no place, unless there has been a fault already.
void set_fault(sys::Result code, const std::string& cause);
/// Refuses if there has been a fault.
void report_fault();

/// A kernel or a copy that is running without the lock. It is made and destroyed with the lock held.
class RunningWork {
public:
    RunningWork();
    RunningWork(const RunningWork&) = delete;
    RunningWork& operator=(const RunningWork&) = delete;

    /// Asks it to stop early.
    virtual void cancel() = 0;
    /// Whether it may be reading or writing any of these bytes.
    virtual bool uses(sys::Deviceptr address, std::size_t size) const = 0;

protected:
    ~RunningWork();
};

/// Call this before unmapping memory. If running work uses the range, it sets a fault and waits, without the lock, for
/// that work to stop.
void fault_work_using(sys::Deviceptr address, std::size_t size);

} // namespace latecu::emulator
