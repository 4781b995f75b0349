// Counting calls, and making them fail.
#include "emulator/driver/stream/queue.hpp"
#include "emulator/sim/simulator.hpp"
#include "support/text.hpp"

#include <array>
#include <bitset>

namespace latecu::emulator {
namespace {

using Functions = std::bitset<export_count>;

struct Injection {
    Functions functions;
    sys::Result code;
    std::uint64_t skip, times;
};

struct Failures {
    std::array<std::uint64_t, export_count> calls{};
    std::vector<Injection> injections;
    const char* last_failed = "";
};

std::size_t position(const Entry& entry) {
    return static_cast<std::size_t>(entry.which);
}

// An export, or all the variants of a function, or with no name every export.
Functions functions_called(const char* name) {
    Functions functions;
    for (const Entry& entry : entries())
        functions[position(entry)] = !name || entry.name == name || entry.family == name;
    if (functions.none())
        refuse(sys::error_invalid_value, detail::text("the driver has no function \"{}\"", name));
    return functions;
}

Functions allocators() {
    Functions functions;
    for (const Entry& entry : entries())
        functions[position(entry)] = entry.allocates;
    return functions;
}

void clear_fault() {
    if (this_process().fault == sys::success)
        return;
    // Work that the fault cancelled is drained first, so that it does not run afterwards.
    Marks dropped;
    for (const auto& [id, stream] : busy_streams())
        dropped.push_back({stream, stream->submitted});
    finish(dropped);
    this_process().fault = sys::success;
}

} // namespace

void inject(const char* function, sys::Result code, std::uint64_t skip, std::uint64_t times) {
    const Functions functions = functions_called(function);
    require(code != sys::success, "success is not a failure");
    singleton<Failures>().injections.push_back({functions, code, skip, times});
}

// Every injection that matches counts the call, and the earliest that is due decides.
sys::Result Simulator::intercept(const Entry& entry) {
    read_environment();
    if (entry.which == Export::GetExportTable) // The controls are found by a call of this, which has to be invisible.
        return sys::success;
    auto& failures = singleton<Failures>();
    ++failures.calls[position(entry)];
    sys::Result code = sys::success;
    for (Injection& injection : failures.injections) {
        if (injection.times == 0 || !injection.functions[position(entry)])
            continue;
        if (injection.skip > 0) {
            --injection.skip;
            continue;
        }
        --injection.times;
        code = code == sys::success ? injection.code : code;
        failures.last_failed = entry.name.data();
    }
    return code;
}

void control_failures(Controls& controls) {
    controls.fail = [](const char* function, sys::Result code, std::uint64_t skip, std::uint64_t times) {
        return control([&] { inject(function, code, skip, times); });
    };
    controls.fail_allocations = [](std::uint64_t skip, std::uint64_t times) {
        return control([&] {
            singleton<Failures>().injections.push_back({allocators(), sys::error_out_of_memory, skip, times});
        });
    };
    controls.clear_failures = [] {
        return control([] {
            singleton<Failures>().injections.clear();
            singleton<Failures>().last_failed = "";
        });
    };
    controls.last_failed = [](const char** function) {
        return control([&] { *function = singleton<Failures>().last_failed; });
    };
    controls.call_count = [](const char* function, std::uint64_t* count) {
        return control([&] {
            const Functions functions = functions_called(function);
            for (std::size_t i = 0; i < export_count; ++i)
                *count += functions[i] ? singleton<Failures>().calls[i] : 0;
        });
    };
    controls.set_fault = [](sys::Result code) {
        return control([&] { code == sys::success ? clear_fault() : set_fault(code, "sim::fault was called"); });
    };
}

} // namespace latecu::emulator
