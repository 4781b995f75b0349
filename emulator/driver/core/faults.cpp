#include "emulator/driver/core/faults.hpp"
#include "emulator/driver/core/process.hpp"

#include <algorithm>
#include <condition_variable>
#include <set>

namespace latecu::emulator {
namespace {

struct Kernels {
    std::set<Running*> running;
    std::condition_variable_any one_ended;
};

} // namespace

void set_fault(sys::Result code, const std::string& cause) {
    auto& process = this_process();
    if (process.fault != sys::success)
        return;
    process.fault = code;
    process.fault_cause = cause;
    for (Running* kernel : the<Kernels>().running)
        kernel->cancel();
}

void report_fault() {
    const auto& process = this_process();
    if (process.fault != sys::success)
        refuse(process.fault, "earlier work faulted: " + process.fault_cause);
}

Running::Running() {
    the<Kernels>().running.insert(this);
}

Running::~Running() {
    the<Kernels>().running.erase(this);
    the<Kernels>().one_ended.notify_all();
}

void evict_kernels(sys::Deviceptr address, std::size_t size) {
    auto& kernels = the<Kernels>();
    const auto is_user = [&](const Running* kernel) { return kernel->uses(address, size); };
    while (std::any_of(kernels.running.begin(), kernels.running.end(), is_user)) {
        set_fault(sys::error_illegal_address, "memory was unmapped while work was using it");
        kernels.one_ended.wait(model_lock());
    }
}

} // namespace latecu::emulator
