#include "report.hpp"
#include "options.hpp"

#include "emulator/findings/record.hpp"
#include "emulator/findings/sarif.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <sstream>
#include <stdexcept>

namespace latecu::run {

void say(const std::string& line) {
    std::fputs(("latecu-run: " + line + '\n').c_str(), stderr);
}

RunReport::RunReport(const std::filesystem::path& file, std::filesystem::path sarif) : sarif_(std::move(sarif)) {
    std::ofstream(file).close();
    file_.open(file);
    if (!file_)
        throw std::runtime_error("cannot create " + file.string());
    // This also empties it, so that an earlier run's findings are not taken for this one's.
    if (!sarif_.empty() && !std::ofstream(sarif_))
        throw UsageError{"cannot write " + sarif_.string() + ": " + std::strerror(errno)};
}

void RunReport::print_new_records() {
    file_.clear();
    for (std::string part; std::getline(file_, part);) {
        unfinished_line_ += part;
        if (file_.eof())
            break;
        take_record(unfinished_line_);
        unfinished_line_.clear();
    }
}

void RunReport::take_record(const std::string& line) {
    std::istringstream fields(line);
    std::string kind, text;
    pid_t process = 0;
    fields >> kind >> process >> std::ws;
    std::getline(fields, text);

    if (kind == "start") {
        processes_.insert(process);
    } else if (kind == "entry") {
        take_finding(findings::parse_record(text).value_or(findings::Entry{.message = "a finding arrived damaged"}));
    } else if (kind == "fault") {
        take_finding({.message = text});
    } else if (kind == "repeat") {
        findings::Fingerprint place = 0;
        std::uint64_t count = 0;
        std::istringstream(text) >> place >> count;
        findings_.repeat(place, count);
    } else {
        has_unrunnable_code_ |= kind == "unrunnable";
        if (printed_.insert(text).second)
            say(text);
    }
}

void RunReport::take_finding(const findings::Entry& entry) {
    if (findings_.add(entry) && !entry.is_suppressed)
        say((entry.program.empty() ? "" : entry.program + ": ") + text_of(entry));
}

void RunReport::finish() const {
    if (!findings_.entries().empty())
        say(findings_.summary());
    if (findings_.size() != 0)
        say("failed, with " + findings::count_findings(findings_.size()));
    else if (has_unrunnable_code_)
        say("failed, since the program has CUDA code that could not run");
    else if (processes_.empty())
        say("note: no process started the CUDA driver that it was given");
    if (!sarif_.empty())
        write_sarif();
}

void RunReport::write_sarif() const try {
    findings::add_to_sarif(sarif_, findings_, std::filesystem::current_path());
} catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot write " + sarif_.string() + ": " + error.what());
}

bool RunReport::is_device_in_use() const {
    return std::any_of(processes_.begin(), processes_.end(), [](pid_t process) { return ::kill(process, 0) == 0; });
}

} // namespace latecu::run
