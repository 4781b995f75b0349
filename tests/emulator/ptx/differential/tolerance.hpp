// How far an approximate instruction's result may lie from the GPU's.
#pragma once

#include "trial.hpp"

namespace differential {

/// `input` is the first operand.
bool is_close(const Subject& subject, std::uint64_t input, std::uint64_t result, std::uint64_t recorded);

} // namespace differential
