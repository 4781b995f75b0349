// `mma` and `wmma.mma`. Each sum is made in the order of k, and rounded to nearest; a GPU keeps other bits on the way.
#include "../../arithmetic/doubles.hpp"
#include "fragments.hpp"

namespace latecu::ptx {
namespace {

using namespace arithmetic;

/// The largest operand is 16 x 256 bits.
constexpr std::size_t max_factors = 4096, max_sums = 256;

struct Matrix : Fragment {
    Matrix(const Fragment& fragment, unsigned first_register) : Fragment(fragment), first(first_register) {
        for (unsigned element = 0; element < elements(); ++element)
            for (unsigned lane = 0; lane < warp_size; ++lane) {
                const auto [row, column] = position(lane, element);
                places.push_back(static_cast<u16>(row * columns + column));
            }
    }

    unsigned first;          ///< Among the op's sources.
    std::vector<u16> places; ///< Counting along rows, by element and then by lane.
};

struct MatrixMultiply {
    Matrix a, b, c, d;
    bool saturates, counts_differences;
};

template <class Number, class Word>
void widen(const Matrix& matrix, const Word* words, unsigned shift, Number* numbers) {
    const auto each = [&](const auto& convert) {
        for (unsigned lane = 0; lane < warp_size; ++lane)
            numbers[lane] = convert(words[lane] >> shift);
    };
    if constexpr (std::is_same_v<Number, double>) {
        each([](u64 word) { return std::bit_cast<double>(word); });
    } else if constexpr (std::is_same_v<Number, float>) {
        const Type type = matrix.type;
        const u32 kept = type == Type::tf32 ? ~u32{0x1FFF} : UINT32_MAX;
        const Format format = type == Type::f16 ? f16 : type == Type::e4m3 ? e4m3 : e5m2;
        if (matrix.bits == 32)
            each([&](u32 word) { return std::bit_cast<float>(word & kept); });
        else if (type == Type::bf16)
            each([](u32 word) { return std::bit_cast<float>(word << 16); });
        else
            each([&](u32 word) { return decode_float(format, word); });
    } else if (const unsigned unused = 32 - matrix.bits; is_signed(matrix.type)) {
        each([&](u32 word) { return static_cast<s32>(word << unused) >> unused; });
    } else {
        each([&](u32 word) { return static_cast<s32>(word << unused >> unused); });
    }
}

template <class Number>
void unpack(Gang& gang, const Op& op, const Matrix& matrix, unsigned warp, Number* to) {
    using Word = std::conditional_t<sizeof(Number) == 8, u64, u32>;
    const unsigned together = matrix.elements_in_register();
    for (unsigned element = 0; element < matrix.elements(); ++element) {
        const Word* words = gang.read<Word>(op.source(matrix.first + element / together), 0).warp(warp);
        Number numbers[warp_size];
        widen(matrix, words, element % together * matrix.bits, numbers);
        for (unsigned lane = 0; lane < warp_size; ++lane)
            to[matrix.places[element * warp_size + lane]] = numbers[lane];
    }
}

/// The width is a constant so that a row's sums stay in vector registers.
template <unsigned n, class Number, class Add>
void accumulate_rows(const MatrixMultiply& product, const Number* a, const Number* b, Number* sums, const Add& add) {
    for (unsigned row = 0, depth = product.a.columns; row < product.a.rows; ++row) {
        Number sum[n];
        std::copy_n(sums + row * n, n, sum);
        for (unsigned k = 0; k < depth; ++k)
            for (unsigned column = 0; column < n; ++column)
                sum[column] = add(sum[column], a[row * depth + k], b[k * n + column]);
        std::copy_n(sum, n, sums + row * n);
    }
}

template <class Number, class Add>
void accumulate(const MatrixMultiply& product, const Number* a, const Number* b, Number* sums, const Add& add) {
    const unsigned n = product.b.columns;
    (n == 8    ? accumulate_rows<8, Number, Add>
     : n == 16 ? accumulate_rows<16, Number, Add>
               : accumulate_rows<32, Number, Add>)(product, a, b, sums, add);
}

void multiply(const MatrixMultiply& product, const float* a, const float* b, float* sums) {
    accumulate(product, a, b, sums, [](float sum, float x, float y) { return sum + x * y; });
}

void multiply(const MatrixMultiply& product, const double* a, const double* b, double* sums) {
    accumulate(product, a, b, sums, [](double sum, double x, double y) {
        return propagate_nan(fused_multiply_add(x, y, sum, Rounding::nearest), x, y, sum);
    });
}

// The products alone cannot overflow.
void multiply(const MatrixMultiply& product, const s32* a, const s32* b, s32* sums) {
    s32 products[max_sums]{};
    if (product.counts_differences)
        accumulate(product, a, b, products, [](s32 sum, s32 x, s32 y) { return sum + (x ^ y); });
    else
        accumulate(product, a, b, products, [](s32 sum, s32 x, s32 y) { return sum + x * y; });
    for (std::size_t i = 0; i < product.d.places.size(); ++i) {
        const s64 sum = s64{sums[i]} + products[i];
        sums[i] = static_cast<s32>(product.saturates ? std::clamp<s64>(sum, INT32_MIN, INT32_MAX) : sum);
    }
}

template <class Number>
void pack(Gang& gang, const Matrix& matrix, unsigned warp, const Number* sums) {
    using Word = std::conditional_t<sizeof(Number) == 8, u64, u32>;
    const auto sum = [&](unsigned element, unsigned lane) { return sums[matrix.places[element * warp_size + lane]]; };
    for (unsigned i = 0; i < matrix.registers(); ++i) {
        Word* const words = gang.scratch<Word>(i) + warp * warp_size;
        for (unsigned lane = 0; lane < warp_size; ++lane)
            if constexpr (!std::is_same_v<Number, float>)
                words[lane] = std::bit_cast<Word>(sum(i, lane));
            else if (matrix.type == Type::f32)
                words[lane] = to_bits(canonicalize_nan(sum(i, lane)));
            else
                words[lane] = encode_float(f16, sum(2 * i, lane), Rounding::nearest, false) |
                              encode_float(f16, sum(2 * i + 1, lane), Rounding::nearest, false) << 16;
    }
}

template <class Number>
const Op* multiply_and_add(Gang& gang, const Op& op) {
    if (!gang.has_whole_warps())
        return gang.await_whole_warps(op);
    const MatrixMultiply& product = *op.state<const MatrixMultiply*>();
    Number a[max_factors], b[max_factors], sums[max_sums];
    for (const unsigned warp : Bits{gang.active_warps}) {
        unpack(gang, op, product.a, warp, a);
        unpack(gang, op, product.b, warp, b);
        unpack(gang, op, product.c, warp, sums);
        multiply(product, a, b, sums);
        pack(gang, product.d, warp, sums);
    }
    gang.commit_all(op);
    report_whole_warps(gang);
    return &op + 1;
}

/// 0 for integers, 1 for what a float holds and 2 for doubles.
int class_of(Type type) {
    return type == Type::f64 ? 2 : is_float(type) ? 1 : 0;
}

} // namespace

void decode_mma(Decoder& d) {
    const MatrixShape shape = take_matrix_shape(d);
    // `wmma.load` has already undone the layouts. For `mma`, only Volta's m8n8k4 has a choice.
    const auto first_layout = d.take_one({M::row, M::col}), second_layout = d.take_one({M::row, M::col});
    if (d.opcode() == Opcode::mma && (first_layout != M::row || second_layout != M::col))
        d.refuse();
    const auto types =
        d.type(2) == Type::none ? std::array{d.type(0), Type::f16, Type::f16, d.type(1)} : d.form().types;

    Values from;
    const auto matrix = [&](Fragment::Role role, unsigned operand) {
        const Fragment fragment(role, shape, types[operand]);
        if (!fragment.is_valid() || class_of(types[operand]) != class_of(types[0]) ||
            d.operand(operand).elements.size() < fragment.registers())
            d.refuse();
        const auto first = static_cast<unsigned>(from.size());
        for (unsigned i = 0; operand != 0 && i < fragment.registers(); ++i)
            from.push_back(d.fit(d.source(d.operand(operand).elements[i]), fragment.bits == 64));
        return Matrix(fragment, first);
    };
    const int kind = class_of(types[0]);
    d.ignore({M::mma, M::rn, M::and_, M::popc});
    const MatrixMultiply* product = d.keep(
        MatrixMultiply{matrix(Fragment::Role::a, 1), matrix(Fragment::Role::b, 2), matrix(Fragment::Role::sum, 3),
                       matrix(Fragment::Role::sum, 0), kind == 0 && d.take(M::satfinite), d.take(M::xor_)});
    d.emit(kind == 0   ? handlers<multiply_and_add<s32>>
           : kind == 1 ? handlers<multiply_and_add<float>>
                       : handlers<multiply_and_add<double>>,
           d.results(d.operand(0)), from, product);
}

} // namespace latecu::ptx
