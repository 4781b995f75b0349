// Instructions that only compute registers from registers.
#pragma once

#include "../../decode/decoder.hpp"

namespace latecu::ptx {

void decode_computation(Decoder& d);

/// The integer forms of which indexes, addresses and bounds are made. They keep linear values linear, and so cost the
/// same for any number of lanes. False, with no modifier taken, for any other form.
bool decode_indexing(Decoder& d);

} // namespace latecu::ptx
