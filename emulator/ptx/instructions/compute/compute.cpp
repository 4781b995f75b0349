#include "compute.hpp"

#include <cmath>

namespace latecu::ptx {
namespace {

float canonical(float x) {
    return std::isnan(x) ? std::bit_cast<float>(INT32_MAX) : x;
}

void decode_single_precision(Decoder& d) {
    d.take(Modifier::rn);
    switch (d.opcode()) {
    case Opcode::add:
        return d.vectorize([](float a, float b) { return canonical(a + b); });
    case Opcode::sub:
        return d.vectorize([](float a, float b) { return canonical(a - b); });
    case Opcode::mul:
        return d.vectorize([](float a, float b) { return canonical(a * b); });
    case Opcode::fma:
        return d.vectorize([](float a, float b, float c) { return canonical(std::fma(a, b, c)); });
    default:
        d.refuse();
    }
}

} // namespace

void decode_computation(Decoder& d) {
    if (decode_indexing(d))
        return;
    if (d.type() != Type::f32)
        d.refuse();
    decode_single_precision(d);
}

} // namespace latecu::ptx
