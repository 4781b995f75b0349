// The sentences that say why a file was passed over and what to do about it, for the driver and for other libraries.
// Nothing here needs the C++ runtime.
#pragma once

#include "loader/core/search.hpp"

namespace latecu::detail {

/// As `printable`: text from outside, made safe for one line of a terminal.
String printable_string(std::string_view raw) noexcept;

/// The outcome as a phrase that follows the path: "is an empty file".
String outcome_phrase(const Attempt& attempt) noexcept;

/// The path and that phrase.
String outcome_sentence(const Attempt& attempt) noexcept;

/// What the user can do about the attempt's file. `software` is what they would reinstall: "the NVIDIA driver".
String remedy(const Attempt& attempt, std::string_view software) noexcept;

/// A sentence, with a space before it, about the first folder that was not searched. Empty if all were.
String unsearched_folder_note(const Attempt* attempts) noexcept;

/// As `version_text`: 13020 is "13.2".
String cuda_version_string(int version) noexcept;

} // namespace latecu::detail
