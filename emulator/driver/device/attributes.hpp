// The attributes that a device starts with.
#pragma once

#include <map>

namespace latecu::emulator {

/// An H100, less the features that are not modelled. Attributes that are not listed are zero.
std::map<int, int> default_attributes();

} // namespace latecu::emulator
