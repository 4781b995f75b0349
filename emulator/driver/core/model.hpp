// How the parts of the model plug into the exports and the controls.
#pragma once

#include "emulator/driver/core/core.hpp"

#include <latecu/sys/table.hpp>

namespace latecu::sim {

/// The table of what is modelled. A function here is called with the lock held, succeeds by returning, and fails by
/// throwing a Refusal. One that is left null gives 801; a per-thread variant shares the plain function's.
struct Model {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the list comes in parentheses already.
#define LATECU_ENTRY(name, since, parameters, arguments, names) void(*name) parameters = nullptr;
#include "support/generated/entries.inc"
#include "support/generated/legacy.inc"
#undef LATECU_ENTRY
};

void model_devices(Model& cu);
void model_contexts(Model& cu);
void model_streams(Model& cu);
void model_stream_values(Model& cu);
void model_memory(Model& cu);
void model_pools(Model& cu);
void model_managed_memory(Model& cu);
void model_virtual_memory(Model& cu);
void model_arrays(Model& cu);
void model_copies(Model& cu);
void model_textures(Model& cu);
void model_modules(Model& cu);
void model_linker(Model& cu);
void model_functions(Model& cu);
void model_launches(Model& cu);
void model_graphics(Model& cu);
void model_graphs(Model& cu);
void model_user_objects(Model& cu);
void model_capture(Model& cu);

void control_devices(detail::Controls& controls);
void control_queue(detail::Controls& controls);
void control_kernels(detail::Controls& controls);
void control_graphics(detail::Controls& controls);

void set_device_count(int count);

/// Runs `body(closure)` under the lock, and turns what it throws into a code and this thread's explanation.
sys::Result guard(void (*body)(const void*), const void* closure) noexcept;

/// Enters the model other than by an export: for a control, or for a running kernel.
template <class Body>
sys::Result control(const Body& body) noexcept {
    return guard([](const void* closure) { (*static_cast<const Body*>(closure))(); }, &body);
}

} // namespace latecu::sim
