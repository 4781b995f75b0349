// Collects and prints what the emulated device records in each process of a run.
//
// They all append to one file, so a record arrives even if its process has no standard error, or dies next.
// emulator/driver/core/run_report.hpp has the format.
#pragma once

#include <filesystem>
#include <fstream>
#include <set>
#include <string>

#include <sys/types.h>

namespace latecu::run {

/// Prints one line to standard error, after this program's name.
void say(const std::string& line);

class RunReport {
public:
    /// Creates the file.
    explicit RunReport(const std::filesystem::path& file);

    /// Reads the records that have arrived, and prints those that say something new.
    void print_new_records();
    void print_summary() const;

    /// Whether there was a finding, or code that the device could not run.
    bool has_failed() const { return findings_ != 0 || has_unrunnable_code_; }
    /// Whether a process that has started the driver is still there.
    bool is_device_in_use() const;

private:
    void take_record(const std::string& line);

    std::ifstream file_;
    std::string unfinished_line_;
    std::set<std::string> printed_;
    std::set<pid_t> processes_;
    std::size_t findings_ = 0;
    bool has_unrunnable_code_ = false;
};

} // namespace latecu::run
