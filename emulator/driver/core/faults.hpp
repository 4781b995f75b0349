// Faults, which stick, and which end the kernels that are running.
#pragma once

#include "emulator/driver/core/refusal.hpp"

namespace latecu::emulator {

/// Only the first counts.
void set_fault(sys::Result code, const std::string& cause);
/// Refuses if there has been a fault.
void report_fault();

/// A kernel or a copy that is running without the lock. It is made and destroyed with the lock held.
class RunningWork {
public:
    RunningWork();
    RunningWork(const RunningWork&) = delete;
    RunningWork& operator=(const RunningWork&) = delete;

    /// Makes it end soon.
    virtual void cancel() = 0;
    /// Whether it has been told where any of these bytes are.
    virtual bool uses(sys::Deviceptr address, std::size_t size) const = 0;

protected:
    ~RunningWork();
};

/// For memory that is about to vanish from the host: if a running kernel uses it, that is a fault, and this waits for
/// the kernel to end. Lets go of the lock meanwhile.
void fault_work_using(sys::Deviceptr address, std::size_t size);

} // namespace latecu::emulator
