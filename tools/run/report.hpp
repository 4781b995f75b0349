// Collects and prints what the emulated device records in each process of a run.
//
// They all append to one file, so a record arrives even if its process has no standard error, or dies next.
// emulator/driver/core/run_report.hpp has the format.
#pragma once

#include "emulator/findings/log.hpp"

#include <filesystem>
#include <fstream>
#include <set>
#include <string>

#include <sys/types.h>

namespace latecu::run {

/// Prints to standard error, after this program's name.
void say(const std::string& line);

class RunReport {
public:
    /// Creates the file, and the SARIF file unless its path is empty. Throws UsageError if that cannot be written.
    RunReport(const std::filesystem::path& file, std::filesystem::path sarif);

    /// Reads the records that have arrived, and prints those that say something new.
    void print_new_records();
    /// Prints the summary, and writes the SARIF file.
    void finish() const;

    /// Whether there was a finding, or code that the device could not run.
    bool has_failed() const { return findings_.size() != 0 || has_unrunnable_code_; }
    /// Whether a process that has started the driver is still there.
    bool is_device_in_use() const;

private:
    void take_record(const std::string& line);
    void take_finding(const findings::Entry& entry);
    void write_sarif() const;

    std::filesystem::path sarif_;
    std::ifstream file_;
    std::string unfinished_line_;
    std::set<std::string> printed_;
    std::set<pid_t> processes_;
    findings::Log findings_;
    bool has_unrunnable_code_ = false;
};

} // namespace latecu::run
