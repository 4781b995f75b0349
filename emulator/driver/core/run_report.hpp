// What the device tells latecu-run, which must hear of a failure even if the program ignores it.
//
// LATECU_RUN_REPORT names a file. Each process appends a line for each record: "<kind> <process id> <text>".
#pragma once

#include <latecu/sys/types.hpp>

#include <string>
#include <string_view>

namespace latecu::emulator {

/// The file has these names.
enum class RecordKind {
    start,      ///< The process has started the driver.
    fault,      ///< Work faulted on the CPU device. The run fails.
    entry,      ///< The simulator has a finding at a new place. The text is from findings::record_of.
    repeat,     ///< It has more at a known one. The text is the place's fingerprint, and a count.
    unrunnable, ///< The program has code that the device cannot run. The run fails.
    note,
};

/// Whether latecu-run is listening. It then does the printing.
bool has_run_report();

/// The name of this process, made printable. Empty where the system does not say.
const std::string& program_name();

/// Adds a record whose text is one line already. False if latecu-run is not listening, or no longer.
bool append_to_run_report(RecordKind kind, std::string_view text);

/// Adds a message, after the program's name. Does nothing unless latecu-run is listening.
void add_to_run_report(RecordKind kind, std::string_view text = {}) noexcept;

/// Adds a call that was refused, if that is for something which the device lacks.
void add_refusal_to_run_report(std::string_view function, sys::Result code, std::string_view why) noexcept;

/// For `cuGetExportTable`. If it is NVIDIA's runtime that asks, the report says how to do without that.
[[noreturn]] void refuse_export_table(const sys::Uuid* table);

} // namespace latecu::emulator
