// An entry as one line of text, which is how it gets from the simulator to latecu-run.
#pragma once

#include "emulator/findings/entry.hpp"

#include <optional>

namespace latecu::findings {

std::string record_of(const Entry& entry);
/// Nothing if the line is damaged.
std::optional<Entry> parse_record(const std::string& record);

} // namespace latecu::findings
