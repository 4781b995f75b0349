// What the rest of the simulator needs of report/, which shows findings, and lists leaks at exit.
#pragma once

#include <string_view>

namespace latecu::emulator {

/// Until this is called, the simulator reports nothing at exit. Most processes under latecu-run load it and never use
/// it.
void report_at_exit();

/// Whether latecu's wrappers can give back their caches at exit. Without that, those would be taken for leaks.
bool can_check_leaks();

/// These take a path in UTF-8, and refuse a file that will not do.
void read_suppressions(std::string_view file);
void add_findings_to_sarif(std::string_view file);

void set_break_on_findings(bool breaks);

/// Says something that is not a finding, through latecu-run if it is listening, and otherwise on standard error.
void print_note(std::string_view note);

} // namespace latecu::emulator
