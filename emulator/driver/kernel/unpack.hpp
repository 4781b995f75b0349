// The compressed entries of fatbins. Each decompressor is there only if the build found its library.
#pragma once

#include "support/image/code_object.hpp"

namespace latecu::emulator {

bool can_unpack(detail::Compression compression);
/// Why it cannot, and what to do about it.
std::string why_packed(detail::Compression compression);
/// An entry's bytes, compressed or not. Refuses those that are damaged.
std::string unpack(const detail::CodeObject& code);

} // namespace latecu::emulator
