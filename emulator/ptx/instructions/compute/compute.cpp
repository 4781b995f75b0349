// Sends each such opcode to the function that decodes it.
#include "compute.hpp"

namespace latecu::ptx {

void decode_computation(Decoder& d) {
    switch (d.opcode()) {
        using enum Opcode;
    case cvt:
        return decode_cvt(d);
    case set:
        return decode_set(d);
    case setp:
        return decode_setp(d);
    case slct:
        return decode_slct(d);
    case testp:
        return decode_testp(d);
    case bfe:
    case bfi:
    case bfind:
    case bmsk:
    case brev:
    case clz:
    case cnot:
    case fns:
    case lop3:
    case popc:
    case prmt:
    case shf:
    case szext:
        return decode_bits(d);
    case dp2a:
    case dp4a:
        return decode_dot_product(d);
    default:
        break;
    }
    if (d.opcode() >= Opcode::vabsdiff && d.opcode() <= Opcode::vsub4) // They are in the order of their names.
        return decode_video(d);
    if (!decode_index_arithmetic(d))
        is_float(d.type()) ? decode_float_arithmetic(d) : decode_integer_arithmetic(d);
}

} // namespace latecu::ptx
