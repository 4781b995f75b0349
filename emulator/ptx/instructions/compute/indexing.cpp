// The integer forms of which indexes, addresses and bounds are made, each with the rule for when it stays linear.
#include "compute.hpp"

namespace latecu::ptx {
namespace {

constexpr Linearity if_only(bool condition) {
    return condition ? Linearity::yes : Linearity::no;
}

struct Product {
    static Linearity check(const Geometry&, const Contents& a, const Contents& b, const auto&...) {
        return if_only(a.shape == uniform || b.shape == uniform);
    }
};

template <class T>
struct WideProduct {
    static Linearity check(const Geometry& geometry, const Contents& a, const Contents& b, const auto&...) {
        return if_only(b.shape == uniform ? a.bounds<T>(geometry).are_known
                                          : a.shape == uniform && b.bounds<T>(geometry).are_known);
    }
};

struct LeftShift {
    static Linearity check(const Geometry&, const Contents&, const Contents& amount) {
        return if_only(amount.shape == uniform);
    }
};

struct Choice {
    static Linearity check(const Geometry&, const Contents&, const Contents&, const Contents& condition) {
        return if_only(condition.shape == uniform);
    }
};

/// For what depends on how two values compare, if that is the same in every lane. With `ties`, it is not known whether
/// they are equal: only whether the first is less.
template <class T, bool ties>
struct Apart {
    static Linearity check(const Geometry& geometry, const Contents& a, const Contents& b) {
        const Bounds<T> x = a.bounds<T>(geometry), y = b.bounds<T>(geometry);
        return if_only(x.are_known && y.are_known &&
                       (x.most < y.least || (ties ? x.least >= y.most : x.least > y.most)));
    }
};

// The low bits of these results depend on the low bits of their sources alone, whatever their sign.
template <class T>
bool decode_modular(Decoder& d) {
    const auto& modifiers = d.form().modifiers;
    if (modifiers.size() == 1 && modifiers[0] == Modifier::lo) {
        if (d.opcode() == Opcode::mul)
            d.vectorize<Product>([](T a, T b) { return a * b; });
        else if (d.opcode() == Opcode::mad)
            d.vectorize<Product>([](T a, T b, T c) { return a * b + c; });
        else
            return false;
        return d.take(Modifier::lo);
    }
    if (!modifiers.empty())
        return false;
    switch (d.opcode()) {
    case Opcode::add:
        return d.vectorize<AlwaysLinear>([](T a, T b) { return a + b; }), true;
    case Opcode::sub:
        return d.vectorize<AlwaysLinear>([](T a, T b) { return a - b; }), true;
    case Opcode::neg:
        return d.vectorize<AlwaysLinear>([](T a) { return 0 - a; }), true;
    case Opcode::not_:
        return d.vectorize<AlwaysLinear>([](T a) { return ~a; }), true;
    case Opcode::and_:
        return d.vectorize<MaybeLinear>([](T a, T b) { return a & b; }), true;
    case Opcode::or_:
        return d.vectorize<MaybeLinear>([](T a, T b) { return a | b; }), true;
    case Opcode::xor_:
        return d.vectorize([](T a, T b) { return a ^ b; }), true;
    case Opcode::shl:
        return d.vectorize<LeftShift>([](T a, u32 b) { return b < 8 * sizeof(T) ? a << (b % (8 * sizeof(T))) : 0; }),
               true;
    default:
        return false;
    }
}

template <class T>
void decode_wide_product(Decoder& d) {
    if constexpr (sizeof(T) < 8) {
        using Wide = std::conditional_t<sizeof(T) == 2, u32, u64>;
        using Exact = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<Wide>, Wide>;
        if (d.opcode() == Opcode::mul)
            d.vectorize<WideProduct<T>>([](T a, T b) { return static_cast<Wide>(Exact{a} * b); });
        else
            d.vectorize<WideProduct<T>>([](T a, T b, Wide c) { return static_cast<Wide>(Exact{a} * b) + c; });
    }
}

template <class T>
void decode_ordering(Decoder& d) {
    using Rule = Apart<T, true>;
    if (d.opcode() == Opcode::min)
        d.vectorize<Rule>([](T a, T b) { return a < b ? a : b; });
    else if (d.opcode() == Opcode::max)
        d.vectorize<Rule>([](T a, T b) { return a < b ? b : a; });
    else if constexpr (std::is_signed_v<T>)
        d.vectorize<MaybeLinear>(
            [](T a, u32 b) { return static_cast<T>(a >> (b < 8 * sizeof(T) ? b : 8 * sizeof(T) - 1)); });
    else
        d.vectorize<MaybeLinear>(
            [](T a, u32 b) { return static_cast<T>(b < 8 * sizeof(T) ? a >> (b % (8 * sizeof(T))) : 0); });
}

} // namespace

// Each comparison is "equal" or "less", with its sources swapped or its result inverted.
void compare_integers(Decoder& d, Value to, Values from, Type type, u8 relations) {
    constexpr unsigned ordered = less | equal | greater;
    const bool is_inverted = std::popcount(relations & ordered) == 2;
    const unsigned tested = (is_inverted ? ~relations : relations) & ordered;
    if (tested == greater)
        std::swap(from[0], from[1]);
    with_integer(type, [&, flip = to_lane(is_inverted)]<class T>(T) {
        if (tested == equal)
            d.vectorize<Apart<T, false>>(to, from, [flip](T a, T b) { return to_lane(a == b) ^ flip; });
        else
            d.vectorize<Apart<T, true>>(to, from, [flip](T a, T b) { return to_lane(a < b) ^ flip; });
    });
}

void select(Decoder& d, Value to, const Values& from, Type type) {
    if (bits_of(type) == 64)
        d.vectorize<Choice>(to, from, [](u64 a, u64 b, u32 p) { return p != 0 ? a : b; });
    else
        d.vectorize<Choice>(to, from, [](u32 a, u32 b, u32 p) { return p != 0 ? a : b; });
}

bool decode_indexing(Decoder& d) {
    const Type type = d.type();
    const std::size_t modifiers = d.form().modifiers.size();
    switch (d.opcode()) {
    case Opcode::selp: {
        const Values from = d.sources();
        return select(d, d.result(d.operand(0)), from, type), true;
    }
    case Opcode::min:
    case Opcode::max:
    case Opcode::shr:
        return modifiers == 0 && with_integer(type, [&]<class T>(T) { decode_ordering<T>(d); });
    default:
        if (d.take(Modifier::wide))
            return with_integer(type, [&]<class T>(T) { decode_wide_product<T>(d); });
        if (type != Type::pred && !with_integer(type, [](auto) {}))
            return false;
        return bits_of(type) == 64 ? decode_modular<u64>(d) : decode_modular<u32>(d);
    }
}

} // namespace latecu::ptx
