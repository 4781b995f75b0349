#include "emulator/driver/gate/entries.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace latecu::emulator {
namespace {

constexpr auto export_count = static_cast<std::size_t>(Export::count);

struct Listing {
    const char* name;
    int since;
};

constexpr Listing listings[export_count] = {
#define LATECU_ENTRY(name, since, parameters, arguments, names) {"cu" #name, since},
#include "support/generated/entries.inc"
#include "support/generated/legacy.inc"
#undef LATECU_ENTRY
};

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(), [&](auto word) { return name.find(word) != name.npos; });
}

struct Table {
    Table();

    std::array<Entry, export_count> entries;
};

Table::Table() {
    Model model;
    for (const auto part :
         {model_driver,         model_devices,   model_contexts,     model_streams,   model_events,
          model_stream_values,  model_memory,    model_pointers,     model_pools,     model_managed_memory,
          model_virtual_memory, model_arrays,    model_copies,       model_fills,     model_textures,
          model_modules,        model_libraries, model_linker,       model_functions, model_launches,
          model_graphs,         model_instances, model_user_objects, model_capture})
        part(model);
    personality().extend(model);

    const auto functions = std::bit_cast<std::array<AnyFunction, export_count>>(model);
    std::map<std::string_view, AnyFunction> by_name;
    for (std::size_t i = 0; i < export_count; ++i)
        by_name[listings[i].name] = functions[i];

    for (std::size_t i = 0; i < export_count; ++i) {
        Entry& entry = entries[i];
        const std::string_view name = entry.name = listings[i].name;
        entry.which = static_cast<Export>(i);
        entry.since = listings[i].since;
        entry.family = name.substr(0, name.find('_'));
        entry.per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds");
        entry.model = by_name[entry.per_thread ? name.substr(0, name.rfind('_')) : name];
        entry.always_works = name.starts_with("cuGet") || name == "cuDriverGetVersion";
        entry.ignores_fault = entry.always_works || mentions(name, {"cuInit", "cuDevice", "Current"});
        entry.releases =
            mentions(name, {"Destroy", "Free", "Release", "Unload", "Unregister", "Unmap", "PopCurrent", "EndCapture"});
    }
}

} // namespace

std::span<const Entry> entries() {
    static const Table table; // It has no destructor to run.
    return table.entries;
}

} // namespace latecu::emulator
