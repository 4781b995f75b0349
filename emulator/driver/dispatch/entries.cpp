// The table of exports, and the function that models each.
#include "emulator/driver/dispatch/entries.hpp"

#include <array>
#include <bit>

namespace latecu::emulator {
namespace {

constexpr Entry all_entries[export_count] = {
#include "emulator/driver/dispatch/generated/entry_rows.inc"
};

std::array<AnyFunction, export_count> assemble_model() {
    Model model;
    for (const auto part : {model_driver,
                            model_devices,
                            model_contexts,
                            model_context_settings,
                            model_streams,
                            model_stream_attributes,
                            model_events,
                            model_stream_values,
                            model_memory,
                            model_pointers,
                            model_pools,
                            model_managed_memory,
                            model_virtual_memory,
                            model_arrays,
                            model_copies,
                            model_fills,
                            model_textures,
                            model_modules,
                            model_libraries,
                            model_linker,
                            model_functions,
                            model_launches,
                            model_legacy_launches,
                            model_graphs,
                            model_instances,
                            model_user_objects,
                            model_capture,
                            model_nodes,
                            model_topology,
                            model_conditions,
                            model_dot,
                            model_graph_memory})
        part(model);
    personality().extend(model);
    return std::bit_cast<std::array<AnyFunction, export_count>>(model);
}

} // namespace

AnyFunction Entry::implementation() const {
    static const auto functions = assemble_model(); // It has no destructor to run.
    return functions[static_cast<std::size_t>(plain)];
}

std::span<const Entry> entries() {
    return all_entries;
}

} // namespace latecu::emulator
