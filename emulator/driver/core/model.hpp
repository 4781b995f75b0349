// The table of the driver functions that are implemented ("modelled"). Each `model_` function fills in one group.
#pragma once

#include "emulator/driver/core/objects.hpp"

#include <latecu/sys/table.hpp>

namespace latecu::emulator {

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
void model_context_settings(Model& cu);
void model_stream_attributes(Model& cu);
void model_streams(Model& cu);
void model_events(Model& cu);
void model_stream_values(Model& cu);
void model_memory(Model& cu);
void model_pointers(Model& cu);
void model_pools(Model& cu);
void model_managed_memory(Model& cu);
void model_virtual_memory(Model& cu);
void model_arrays(Model& cu);
void model_copies(Model& cu);
void model_fills(Model& cu);
void model_textures(Model& cu);
void model_modules(Model& cu);
void model_libraries(Model& cu);
void model_linker(Model& cu);
void model_functions(Model& cu);
void model_launches(Model& cu);
void model_legacy_launches(Model& cu);
void model_graphs(Model& cu);
void model_nodes(Model& cu);
void model_topology(Model& cu);
void model_conditions(Model& cu);
void model_dot(Model& cu);
void model_graph_memory(Model& cu);
void model_instances(Model& cu);
void model_user_objects(Model& cu);
void model_capture(Model& cu);

} // namespace latecu::emulator
