// How a program finds the controls.
#include "emulator/sim/simulator.hpp"
#include "emulator/driver/core/run_report.hpp"
#include "emulator/driver/dispatch/exports.hpp"

#include <cstring>

namespace latecu::emulator {
namespace {

struct AllControls : Controls {
    AllControls() : Controls{} {
        explanation = []() -> const char* { return last_refusal().text; };
        explanation_of = [](sys::Result code) { return last_refusal().code == code ? last_refusal().text : ""; };
        for (const auto part : {control_failures, control_machine, control_patience, control_checks, control_findings,
                                control_leaks, control_stand_ins, control_graphics, control_readings})
            part(*this);
    }
};

bool asks_for_controls(const sys::Uuid& uuid) {
    return std::memcmp(uuid.bytes, sim::detail::controls_uuid, sizeof uuid.bytes) == 0;
}

} // namespace

/// The loader tells the simulator from a real driver by this export.
extern "C" const Controls* latecu_sim_controls() {
    return &singleton<AllControls>();
}

Personality& personality() {
    return singleton<Simulator>();
}

AnyFunction Simulator::export_address(Export which) const {
    return exported_function(which);
}

void Simulator::extend(Model& model) {
    model_graphics(model);
    model.GetExportTable = [](const void** table, const sys::Uuid* uuid) {
        if (!asks_for_controls(required(uuid)))
            refuse_export_table(uuid);
        required(table) = latecu_sim_controls();
    };
}

} // namespace latecu::emulator
