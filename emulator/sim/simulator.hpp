// The simulator's Personality, and the controls behind <latecu/sim.hpp>. Each feature has a file, with its controls.
#pragma once

#include "emulator/driver/dispatch/dispatch.hpp"

#include <latecu/sim/interface.hpp>

namespace latecu::emulator {

using sim::detail::Controls;

class Simulator final : public Personality {
public:
    int version() const override;
    void configure_device(Device& device) override;
    AnyFunction export_address(Export which) const override;
    void extend(Model& model) override;
    sys::Result intercept(const Entry& entry) override;

    bool is_lenient() const override { return false; }
    void on_work_queued(const Mark& end) override;
    bool records_tasks() const override;
    std::shared_ptr<TaskRecord> record_task(const Stream& stream) override;

    void poison_memory(std::span<std::byte> fresh) override;
    std::shared_ptr<WriteTracker> track_writes(std::span<std::byte> fresh) override;
    bool quarantine(Allocation& allocation) override;

    const Signature* stand_in_signature(const std::string& kernel) override;
    std::function<void()> stand_in(const std::shared_ptr<const PreparedLaunch>& launch) override;
    void configure_launch(ptx::Launch& launch) override;
    void execute(ptx::Execution& kernel, const ptx::Launch& launch) noexcept override;

    bool on_finding(const Finding& finding) override;
    HostStack capture_host_stack() override;
};

void control_failures(Controls& controls);
void control_machine(Controls& controls);
void control_patience(Controls& controls);
void control_checks(Controls& controls);
void control_findings(Controls& controls);
void control_leaks(Controls& controls);
void control_stand_ins(Controls& controls);
void control_graphics(Controls& controls);
void control_readings(Controls& controls);

void model_graphics(Model& cu);

/// Applies the LATECU_SIM_ variables, the first time that it is called.
void read_environment();
/// Makes a function fail, or any function if it is null.
void inject(const char* function, sys::Result code, std::uint64_t skip, std::uint64_t times);

/// Enters the model other than by an export: for a control, or for a running stand-in.
template <class Body>
sys::Result control(const Body& body) noexcept {
    return call_locked([&] {
        read_environment();
        body();
    });
}

} // namespace latecu::emulator
