// The tensor core instructions: `mma`, `wmma`, `ldmatrix`, `stmatrix` and `movmatrix`.
#pragma once

#include "../../decode/decoder.hpp"

namespace latecu::ptx {

void decode_mma(Decoder& d);
void decode_wmma(Decoder& d);
void decode_ldmatrix(Decoder& d); ///< And `stmatrix`.
void decode_movmatrix(Decoder& d);

} // namespace latecu::ptx
