#include "emulator/sim/gate.hpp"
#include "emulator/driver/core/platform.hpp"
#include "emulator/driver/stream/queue.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

namespace latecu::sim {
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

struct ErrorListing {
    int code;
    const char *name, *text;
};

constexpr ErrorListing errors[] = {
#define LATECU_ERROR(enumerator, code, name, text) {code, name, text},
#include "support/generated/errors.inc"
#undef LATECU_ERROR
};

struct Entry {
    std::string_view name;
    std::string_view family; // The name with no suffix.
    AnyFunction model = nullptr;
    bool per_thread = false;
    bool always_works = false;  // Before cuInit, in a callback, and at exit.
    bool ignores_fault = false; // It concerns the machine or the thread, and not a context.
    bool releases = false;      // It does its work even as it fails, so that failing it is not in itself a leak.
    std::uint64_t calls = 0;

    bool is_called(std::string_view wanted) const { return wanted == name || wanted == family; }
};

struct Injection {
    std::string function; // Empty for any.
    sys::Result code;
    std::uint64_t skip, times;
};

struct Gate {
    Gate();

    std::array<Entry, export_count> entries;
    detail::Controls controls{};
    std::vector<Injection> injections;
    const char* last_failed = "";
    std::string bad_environment;
    bool has_read_environment = false;
};

// A plain array, because a thread's objects are destroyed before the static ones that may still call the driver.
thread_local char explanation[512];

sys::Result explain(sys::Result code, const char* why) {
    std::snprintf(explanation, sizeof explanation, "%s", why);
    return code;
}

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(), [&](auto word) { return name.find(word) != name.npos; });
}

void require_function(std::string_view function) {
    const auto& entries = the<Gate>().entries;
    if (std::none_of(entries.begin(), entries.end(), [&](const Entry& entry) { return entry.is_called(function); }))
        refuse(sys::error_invalid_value, "the driver has no function \"" + std::string(function) + "\"");
}

void inject(const char* function, sys::Result code, std::uint64_t skip, std::uint64_t times) {
    if (function)
        require_function(function);
    require(code != sys::success, "success is not a failure");
    the<Gate>().injections.push_back({function ? function : "", code, skip, times});
}

int whole_number(std::string_view text) {
    int number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    require(error == std::errc{} && end == text.data() + text.size(), "a whole number was expected");
    return number;
}

void read_variable(const char* name, void (*apply)(const std::string&)) {
    const char* value = std::getenv(name);
    try {
        if (value && *value)
            apply(value);
    } catch (const Refusal& refusal) {
        the<Gate>().bad_environment = std::string(name) + "=" + value + ": " + refusal.why;
    }
}

void read_environment() {
    if (std::exchange(the<Gate>().has_read_environment, true))
        return;
    read_variable("LATECU_SIM_DEVICES", [](const std::string& value) { set_device_count(whole_number(value)); });
    read_variable("LATECU_SIM_FAIL", [](const std::string& value) {
        const auto colon = value.find(':');
        require(colon != value.npos, "FUNCTION:CODE was expected");
        inject(value.substr(0, colon).c_str(), static_cast<sys::Result>(whole_number(value.substr(colon + 1))), 0,
               UINT64_MAX);
    });
}

// Every injection that matches counts the call, and the earliest that is due decides.
sys::Result injected_failure(const Entry& entry) {
    auto& gate = the<Gate>();
    sys::Result code = sys::success;
    for (Injection& injection : gate.injections) {
        if (injection.times == 0 || !(injection.function.empty() || entry.is_called(injection.function)))
            continue;
        if (injection.skip > 0) {
            --injection.skip;
            continue;
        }
        --injection.times;
        code = code == sys::success ? injection.code : code;
        gate.last_failed = entry.name.data();
    }
    return code;
}

// Like the real driver, this one shuts down before the exit handlers that were registered before it was loaded.
const struct Shutdown {
    ~Shutdown() { exiting = true; }
} shutdown;

void admit(const Entry& entry) {
    if (entry.always_works)
        return;
    const auto& process = the<Process>();
    require(!process.forked, sys::error_not_initialized, "this process was forked after cuInit");
    require(!exiting, sys::error_deinitialized, "the process is exiting");
    require(process.initialized || entry.name == "cuInit", sys::error_not_initialized, "cuInit has not succeeded");
    require(!this_call().in_user_code, sys::error_not_permitted, "a callback or a kernel may not call the driver");
}

void initialize(unsigned flags) {
    require(flags == 0, "the flags must be 0");
    require(the<Gate>().bad_environment.empty(), the<Gate>().bad_environment.c_str());
    require(device_count() > 0, sys::error_no_device, "the number of devices is 0");
    if (!std::exchange(the<Process>().initialized, true))
        platform::on_fork([] { model_lock().lock(); }, [] { model_lock().unlock(); },
                          [] {
                              the<Process>().forked = true;
                              model_lock().unlock();
                          });
}

template <const char* ErrorListing::*Field>
void describe_error(sys::Result code, const char** out) {
    const auto* found =
        std::find_if(std::begin(errors), std::end(errors), [&](const auto& error) { return error.code == code; });
    need(out) = found == std::end(errors) ? nullptr : found->*Field;
    require(*out != nullptr, "there is no such error");
}

// The newest variant of a function that both the caller's version and this level have.
void* find_variant(const char* family, int version, std::uint64_t flags) {
    require(family != nullptr, "the name is null");
    const bool per_thread = flags & sys::get_proc_address_per_thread_default_stream;
    std::pair best{false, 0};
    void* address = nullptr;
    for (std::size_t i = 0; i < export_count; ++i) {
        const Entry& entry = the<Gate>().entries[i];
        const std::pair rank{entry.per_thread, listings[i].since};
        if (entry.family == family && listings[i].since <= std::min(version, level()) &&
            entry.per_thread <= per_thread && rank > best) {
            best = rank;
            address = reinterpret_cast<void*>(export_address(static_cast<Export>(i)));
        }
    }
    return address;
}

void model_driver(Model& cu) {
    cu.Init = initialize;
    cu.DriverGetVersion = [](int* version) { need(version) = level(); };
    cu.GetErrorName = describe_error<&ErrorListing::name>;
    cu.GetErrorString = describe_error<&ErrorListing::text>;
    cu.GetExportTable = [](const void** table, const sys::Uuid* uuid) {
        require(std::memcmp(&need(uuid), detail::controls_uuid, sizeof *uuid) == 0, sys::error_not_supported,
                "the driver's private interfaces are not modelled");
        need(table) = &the<Gate>().controls;
    };
    cu.GetProcAddress = [](const char* name, void** address, int version, std::uint64_t flags) {
        need(address) = find_variant(name, version, flags);
        require(*address != nullptr, sys::error_not_found, "there is no such function in that version");
    };
    cu.GetProcAddress_v2 = [](const char* name, void** address, int version, std::uint64_t flags,
                              sys::DriverProcAddressQueryResult* status) {
        need(address) = find_variant(name, version, flags);
        offer(status, *address                             ? sys::get_proc_address_success
                      : find_variant(name, level(), flags) ? sys::get_proc_address_version_not_sufficient
                                                           : sys::get_proc_address_symbol_not_found);
    };
}

void control_gate(detail::Controls& controls) {
    controls.explanation = []() -> const char* { return explanation; };
    controls.fail = [](const char* function, sys::Result code, std::uint64_t skip, std::uint64_t times) {
        return control([&] { inject(function, code, skip, times); });
    };
    controls.clear_failures = [] {
        return control([] {
            the<Gate>().injections.clear();
            the<Gate>().last_failed = "";
        });
    };
    controls.last_failed = [](const char** function) { return control([&] { *function = the<Gate>().last_failed; }); };
    controls.call_count = [](const char* function, std::uint64_t* count) {
        return control([&] {
            if (function)
                require_function(function);
            for (const Entry& entry : the<Gate>().entries)
                *count += !function || entry.is_called(function) ? entry.calls : 0;
        });
    };
    controls.list_leaks = [](void* list, void (*add)(void*, const char*, std::uint64_t, std::size_t)) {
        return control([&] {
            for (const auto& [id, object] : the<Objects>())
                if (object->creator)
                    add(list, object->creator, object->public_handle(), object->bytes());
        });
    };
}

Gate::Gate() {
    Model model;
    for (const auto part :
         {model_driver,   model_devices,  model_contexts,       model_streams,        model_stream_values,
          model_memory,   model_pools,    model_managed_memory, model_virtual_memory, model_arrays,
          model_copies,   model_textures, model_modules,        model_linker,         model_functions,
          model_launches, model_graphics, model_graphs,         model_user_objects,   model_capture})
        part(model);
    for (const auto part : {control_gate, control_devices, control_queue, control_kernels, control_graphics})
        part(controls);

    const auto functions = std::bit_cast<std::array<AnyFunction, export_count>>(model);
    std::map<std::string_view, AnyFunction> by_name;
    for (std::size_t i = 0; i < export_count; ++i)
        by_name[listings[i].name] = functions[i];

    for (std::size_t i = 0; i < export_count; ++i) {
        Entry& entry = entries[i];
        const std::string_view name = entry.name = listings[i].name;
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

/// The loader tells the simulator from a real driver by this export.
extern "C" const detail::Controls* latecu_sim_controls() {
    return &the<Gate>().controls;
}

sys::Result guard(void (*body)(const void*), const void* closure) noexcept {
    try {
        const std::lock_guard lock(model_lock());
        read_environment();
        body(closure);
        return sys::success;
    } catch (const Refusal& refusal) {
        return explain(refusal.code, refusal.why.c_str());
    } catch (const std::bad_alloc&) {
        return explain(sys::error_out_of_memory, "the host is out of memory");
    } catch (const std::exception& error) {
        return explain(sys::error_operating_system, error.what());
    }
}

sys::Result pass_gate(Export which, void (*invoke)(AnyFunction, const void*), const void* closure) noexcept {
    return control([&] {
        Entry& entry = the<Gate>().entries[static_cast<std::size_t>(which)];
        // The controls are found by a call of this, which has to be invisible.
        if (which == Export::GetExportTable)
            return invoke(entry.model, closure);

        ++entry.calls;
        const sys::Result injected = injected_failure(entry);
        const auto fail_if_due = [&] {
            require(injected == sys::success, injected, "the test made this call fail");
            if (!entry.ignores_fault)
                report_fault();
        };
        if (!entry.releases)
            fail_if_due();
        admit(entry);
        if (!entry.model)
            refuse(sys::error_not_supported, std::string(entry.name) + " is not modelled");

        this_call().function = entry.name.data();
        this_call().per_thread_stream = entry.per_thread;
        this_call().is_doomed = injected != sys::success || the<Process>().fault != sys::success;
        invoke(entry.model, closure);
        if (!entry.always_works)
            run_finalizers();
        if (entry.releases)
            fail_if_due();
    });
}

} // namespace latecu::sim
