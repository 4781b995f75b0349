// Findings in SARIF 2.1.0, the format from which GitHub and other services annotate source code.
#pragma once

#include "emulator/findings/log.hpp"

#include <filesystem>

namespace latecu::findings {

/// Adds the findings that are not suppressed to a file, which is made if it is missing or empty. Those of a place that
/// it has already add to its count. Paths are given relative to the Git checkout that holds `working_folder`, or if
/// there is none to that folder. Throws std::runtime_error, as for a file that latecu did not write.
void add_to_sarif(const std::filesystem::path& file, const Log& log, const std::filesystem::path& working_folder);

} // namespace latecu::findings
