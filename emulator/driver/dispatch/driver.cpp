// Starting the driver, its errors, and finding its functions.
#include "emulator/driver/core/platform.hpp"
#include "emulator/driver/core/run_report.hpp"
#include "emulator/driver/device/devices.hpp"
#include "emulator/driver/dispatch/entries.hpp"

#include <algorithm>
#include <utility>

namespace latecu::emulator {
namespace {

struct ErrorListing {
    int code;
    const char *name, *text;
};

constexpr ErrorListing errors[] = {
#define LATECU_ERROR(enumerator, code, name, text) {code, name, text},
#include "support/generated/errors.inc"
#undef LATECU_ERROR
};

void initialize(unsigned flags) {
    require(flags == 0, "the flags must be 0");
    personality().initialize();
    if (!this_process().initialized)
        add_to_run_report(RecordKind::start);
    require(device_count() > 0, sys::error_no_device, "the number of devices is 0");
    if (!std::exchange(this_process().initialized, true))
        platform::on_fork([] { driver_lock().lock(); }, [] { driver_lock().unlock(); },
                          [] {
                              this_process().forked = true;
                              driver_lock().unlock();
                          });
}

template <const char* ErrorListing::*Field>
void describe_error(sys::Result code, const char** out) {
    const auto* found =
        std::find_if(std::begin(errors), std::end(errors), [&](const auto& error) { return error.code == code; });
    required(out) = found == std::end(errors) ? nullptr : found->*Field;
    require(*out != nullptr, "there is no such error");
}

// The newest variant of a function that both the caller's version and this level have.
void* find_variant(const char* family, int version, std::uint64_t flags) {
    require(family != nullptr, "the name is null");
    constexpr std::uint64_t known =
        sys::get_proc_address_legacy_stream | sys::get_proc_address_per_thread_default_stream;
    require((flags & ~known) == 0, "unknown flags");
    // Earlier drivers give their newest variant instead.
    require(version <= driver_version() || driver_version() < 13000, "the version is newer than the driver's");
    const bool per_thread = flags & sys::get_proc_address_per_thread_default_stream;
    std::pair best{false, 0};
    void* address = nullptr;
    for (const Entry& entry : entries()) {
        const std::pair rank{entry.is_per_thread(), entry.since};
        if (entry.family == family && entry.since <= std::min(version, driver_version()) &&
            entry.is_per_thread() <= per_thread && rank > best) {
            best = rank;
            address = reinterpret_cast<void*>(personality().export_address(entry.which));
        }
    }
    return address;
}

} // namespace

void model_driver(Model& cu) {
    cu.Init = initialize;
    cu.DriverGetVersion = [](int* version) { required(version) = driver_version(); };
    cu.GetErrorName = describe_error<&ErrorListing::name>;
    cu.GetErrorString = describe_error<&ErrorListing::text>;
    cu.GetProcAddress = [](const char* name, void** address, int version, std::uint64_t flags) {
        required(address) = find_variant(name, version, flags);
        require(*address != nullptr, sys::error_not_found, "there is no such function in that version");
    };
    cu.GetProcAddress_v2 = [](const char* name, void** address, int version, std::uint64_t flags,
                              sys::DriverProcAddressQueryResult* status) {
        required(address) = find_variant(name, version, flags);
        write_if_given(status, *address ? sys::get_proc_address_success
                               : find_variant(name, driver_version(), flags)
                                   ? sys::get_proc_address_version_not_sufficient
                                   : sys::get_proc_address_symbol_not_found);
    };
}

} // namespace latecu::emulator
