#include "report.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <sstream>
#include <stdexcept>

namespace latecu::run {

void say(const std::string& line) {
    std::fputs(("latecu-run: " + line + '\n').c_str(), stderr);
}

RunReport::RunReport(const std::filesystem::path& file) {
    std::ofstream(file).close();
    file_.open(file);
    if (!file_)
        throw std::runtime_error("cannot create " + file.string());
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
        return;
    }
    findings_ += kind == "finding" ? 1 : 0;
    has_unrunnable_code_ |= kind == "unrunnable";
    if (printed_.insert(text).second)
        say(text);
}

void RunReport::print_summary() const {
    if (findings_ != 0)
        say("failed, with " + std::to_string(findings_) + (findings_ == 1 ? " finding" : " findings"));
    else if (has_unrunnable_code_)
        say("failed, since the program has CUDA code that could not run");
    else if (processes_.empty())
        say("note: no process started the CUDA driver that it was given");
}

bool RunReport::is_device_in_use() const {
    return std::any_of(processes_.begin(), processes_.end(), [](pid_t process) { return ::kill(process, 0) == 0; });
}

} // namespace latecu::run
