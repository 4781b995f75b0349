// latecu-run's command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace latecu::run {

/// An option that sets one of the simulator's variables.
struct SimulatorSetting {
    std::string option, variable, value;
};

struct Options {
    bool cpu = false;
    std::string cuda_version = "13.2"; ///< The simulated driver's.
    std::vector<SimulatorSetting> settings;
    std::string sarif;                ///< The file to write; empty for none.
    std::vector<std::string> command; ///< The program and its arguments.
};

/// What the command line got wrong.
struct UsageError {
    std::string message;
};

/// Gives nothing if it has printed the help or the version. Throws UsageError.
std::optional<Options> parse_options(const std::vector<std::string>& arguments);

} // namespace latecu::run
