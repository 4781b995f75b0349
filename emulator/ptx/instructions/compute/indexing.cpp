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

/// Calls `action` with a value of the C++ type of an integer type of 16 bits or more. False for any other.
template <class Action>
bool with_integer(Type type, const Action& action) {
    switch (type) {
    case Type::b16:
    case Type::u16:
        return action(u16{}), true;
    case Type::s16:
        return action(s16{}), true;
    case Type::b32:
    case Type::u32:
        return action(u32{}), true;
    case Type::s32:
        return action(s32{}), true;
    case Type::b64:
    case Type::u64:
        return action(u64{}), true;
    case Type::s64:
        return action(s64{}), true;
    default:
        return false;
    }
}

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

// Each comparison is "equal" or "less", with its sources swapped or its result inverted.
template <class T>
void decode_comparison(Decoder& d) {
    const Modifier how =
        d.take_one({M::eq, M::ne, M::lt, M::le, M::gt, M::ge, M::lo, M::ls, M::hi, M::hs}).value_or(M::eq);
    Values from = d.sources();
    if (how == M::gt || how == M::hi || how == M::le || how == M::ls)
        std::swap(from[0], from[1]);
    const u32 flip = to_lane(how == M::ne || how == M::ge || how == M::hs || how == M::le || how == M::ls);
    const Value to = d.result(d.operand(0));
    if (how == M::eq || how == M::ne)
        d.vectorize<Apart<T, false>>(to, from, [flip](T a, T b) { return to_lane(a == b) ^ flip; });
    else
        d.vectorize<Apart<T, true>>(to, from, [flip](T a, T b) { return to_lane(a < b) ^ flip; });
}

// Between 32 and 64 bits.
bool decode_resizing(Decoder& d) {
    const auto is_long = [](Type type) {
        return type == Type::u32 || type == Type::s32 || type == Type::u64 || type == Type::s64;
    };
    if (!is_long(d.type(0)) || !is_long(d.type(1)))
        return false;
    if (d.type(1) == Type::s32 && bits_of(d.type(0)) == 64) {
        d.vectorize<LinearIfBounded<s32>>([](s32 a) { return s64{a}; });
    } else {
        const Value from = d.source(d.operand(1));
        d.copy(d.result(d.operand(0)), from);
    }
    return true;
}

} // namespace

bool decode_indexing(Decoder& d) {
    const Type type = d.type();
    const std::size_t modifiers = d.form().modifiers.size();
    switch (d.opcode()) {
    case Opcode::selp:
        if (bits_of(type) == 64)
            return d.vectorize<Choice>([](u64 a, u64 b, u32 p) { return p != 0 ? a : b; }), true;
        return d.vectorize<Choice>([](u32 a, u32 b, u32 p) { return p != 0 ? a : b; }), true;
    case Opcode::cvt:
        return modifiers == 0 && decode_resizing(d);
    case Opcode::setp:
        return modifiers == 1 && d.operand(0).kind != Operand::Kind::pair &&
               with_integer(type, [&]<class T>(T) { decode_comparison<T>(d); });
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
