// Seeded random copies and fills of every pairing, shape and offset, against a model that works an element at a time.
#include "tests/api/suite.hpp"

#include <latecu/array.hpp>
#include <latecu/managed_buffer.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr std::array kinds{MemoryKind::pageable, MemoryKind::pinned, MemoryKind::device, MemoryKind::managed,
                           MemoryKind::array};

/// The standard distributions differ between libraries; the engine does not.
class Random {
public:
    std::size_t upto(std::size_t most) { return engine_() % (most + 1); }
    bool coin() { return upto(1) == 0; }

    Bytes bytes(std::size_t count) {
        Bytes result(count);
        std::generate(result.begin(), result.end(), [&] { return static_cast<std::uint8_t>(engine_()); });
        return result;
    }

    Extent extent() {
        const std::size_t rank = 1 + upto(2);
        return {1 + upto(upto(3) == 0 ? 200 : 8), rank > 1 ? 1 + upto(5) : 1, rank > 2 ? 1 + upto(3) : 1};
    }

private:
    std::mt19937 engine_{20261225};
};

/// Allocations that many cases share, since making them is what takes a GPU's time.
struct Arena {
    static constexpr std::size_t size = 1 << 18;

    explicit Arena(ContextRef context)
        : pageable(size), pinned(context, size), device(context, size), managed(context, size) {}

    Bytes pageable;
    PinnedBuffer<std::uint8_t> pinned;
    DeviceBuffer<std::uint8_t> device;
    ManagedBuffer<std::uint8_t> managed;
};

/// A box of elements somewhere in a larger block of memory, and a model of the whole block.
class Side {
public:
    Side(Random& random, Arena& arena, MemoryKind kind, Extent extent, std::size_t element_size)
        : arena_(arena), kind_(kind), extent_(extent), element_(element_size) {
        // A dimension of one stays so half the time, so that linear memory and 1D and 2D arrays all come up.
        const auto margin = [&](std::size_t size) { return size == 1 && random.coin() ? 0 : random.upto(2); };
        const bool tight = random.upto(3) == 0;
        offset_ = tight ? Offset{} : Offset{random.upto(3), margin(extent.height), margin(extent.depth)};
        whole_ = {offset_.x + extent.width + (tight ? 0 : random.upto(2)), offset_.y + extent.height,
                  offset_.z + extent.depth};

        const bool padded = kind != MemoryKind::array && !tight;
        pitch_.row = whole_.width * element_.bytes + (padded ? random.upto(7) : 0);
        pitch_.slice = pitch_.row * whole_.height + (padded && random.coin() ? random.upto(9) : 0);
        start_ = padded ? random.upto(5) : 0;
        model_ = random.bytes(start_ + pitch_.slice * whole_.depth + (padded ? 8 : 0));
        REQUIRE(model_.size() <= Arena::size);

        if (kind == MemoryKind::array)
            make_array(random.coin());
        with_block([&](auto block) { copy(as_elements_of(block, model_), block); });
    }

    /// Calls `action` with the box, as the type of view that its memory has.
    template <class Action>
    void with_view(Action action) {
        const auto box = [&](auto whole) { action(whole.subview(offset_, extent_)); };
        const ContextRef context = arena_.device.context();
        const auto at = [&](auto& buffer) { return buffer.data() + start_; };
        if (kind_ == MemoryKind::pageable)
            box(HostView3D<void>::from_native(at(arena_.pageable), whole_, element_, pitch_));
        else if (kind_ == MemoryKind::pinned)
            box(PinnedView3D<void>::from_native(context, at(arena_.pinned), whole_, element_, pitch_));
        else if (kind_ == MemoryKind::device)
            box(DeviceView3D<void>::from_native(context, at(arena_.device), whole_, element_, pitch_));
        else if (kind_ == MemoryKind::managed)
            box(View<void, 3, MemoryKind::managed>::from_native(context, at(arena_.managed), whole_, element_, pitch_));
        else
            box(ArrayView<void>(array_));
    }

    /// The model's bytes for the box's `index`th element, counting along rows.
    std::uint8_t* element(std::size_t index) {
        const std::size_t x = offset_.x + index % extent_.width;
        const std::size_t y = offset_.y + index / extent_.width % extent_.height;
        const std::size_t z = offset_.z + index / extent_.width / extent_.height;
        return &model_[start_ + z * pitch_.slice + y * pitch_.row + x * element_.bytes];
    }

    /// Whether every byte of the block is as in the model, those around the box too.
    bool matches_model() {
        Bytes actual(model_.size());
        with_block([&](auto block) { copy(block, as_elements_of(block, actual)); });
        return actual == model_;
    }

private:
    void make_array(bool layered) {
        const auto channels = static_cast<unsigned>(std::max<std::size_t>(element_.bytes / 4, 1));
        const sys::ArrayFormat channel = element_.bytes == 1   ? sys::ad_format_unsigned_int8
                                         : element_.bytes == 2 ? sys::ad_format_unsigned_int16
                                                               : sys::ad_format_unsigned_int32;
        const bool flat = whole_.height == 1 && whole_.depth == 1;
        const ArrayShape shape = flat ? ArrayShape::plain_1d : layered ? ArrayShape::layered_2d : ArrayShape::automatic;
        array_ = Array<void>(arena_.device.context(), ArrayDescriptor{{channel, channels}, whole_, {.shape = shape}});
    }

    template <class Action>
    void with_block(Action action) {
        const std::size_t size = model_.size();
        if (kind_ == MemoryKind::pageable)
            action(std::span(arena_.pageable).first(size));
        else if (kind_ == MemoryKind::pinned)
            action(arena_.pinned.first(size));
        else if (kind_ == MemoryKind::device)
            action(arena_.device.first(size));
        else if (kind_ == MemoryKind::managed)
            action(arena_.managed.first(size));
        else
            action(ArrayView<void>(array_));
    }

    template <class Block>
    auto as_elements_of(const Block& /*block*/, Bytes& bytes) const {
        if constexpr (std::is_same_v<Block, ArrayView<void>>)
            return HostView3D<void>::from_native(bytes.data(), whole_, element_);
        else
            return std::span(bytes);
    }

    Arena& arena_;
    MemoryKind kind_;
    Extent extent_;
    ElementSize element_;
    Extent whole_;
    Offset offset_;
    Pitch pitch_;
    std::size_t start_ = 0;
    Bytes model_;
    Array<void> array_;
};

std::size_t count_of(Extent extent) {
    return extent.width * extent.height * extent.depth;
}

/// Arrays take only the sizes that are powers of two.
std::size_t element_size(Random& random, bool for_array) {
    constexpr std::array<std::size_t, 8> sizes{1, 2, 4, 8, 16, 3, 6, 12};
    return sizes.at(random.upto(for_array ? 4 : 7));
}

/// Calls `action` with the bytes as a value of their size.
template <std::size_t... sizes, class Action>
void as_value(const Bytes& bytes, Action action) {
    const auto pass = [&](auto value) {
        std::memcpy(value.data(), bytes.data(), value.size());
        action(value);
    };
    ((bytes.size() == sizes ? pass(std::array<std::uint8_t, sizes>()) : void()), ...);
}

} // namespace

GPU_TEST("random copies of every pairing agree with the model") {
    Random random;
    Arena here(gpu);
    Arena there(gpu);
    for (std::size_t round = 0; round < 40 * kinds.size() * kinds.size(); ++round) {
        const MemoryKind from_kind = kinds.at(round % kinds.size());
        const MemoryKind to_kind = kinds.at(round / kinds.size() % kinds.size());
        const std::size_t size = element_size(random, from_kind == MemoryKind::array || to_kind == MemoryKind::array);
        const Extent extent = random.extent();
        // Now and then one side is linear, and holds the other's elements packed.
        const auto shape_for = [&](MemoryKind kind) {
            return kind != MemoryKind::array && random.upto(5) == 0 ? Extent{count_of(extent), 1} : extent;
        };
        Side from(random, here, from_kind, shape_for(from_kind), size);
        Side to(random, there, to_kind, shape_for(to_kind), size);
        const bool on_stream = random.coin();
        INFO("round ", round, ": kinds ", from_kind, " to ", to_kind, ", on a stream: ", on_stream);

        from.with_view([&](auto source) {
            to.with_view([&](auto target) { on_stream ? stream.copy(source, target) : copy(source, target); });
        });
        stream.synchronize();
        for (std::size_t index = 0; index < count_of(extent); ++index)
            std::memcpy(to.element(index), from.element(index), size);
        REQUIRE(to.matches_model());
        REQUIRE(from.matches_model());
    }
}

GPU_TEST("random fills of every kind of memory agree with the model") {
    Random random;
    Arena arena(gpu);
    for (std::size_t round = 0; round < 200 * kinds.size(); ++round) {
        const MemoryKind kind = kinds.at(round % kinds.size());
        const std::size_t size = element_size(random, kind == MemoryKind::array);
        const Extent extent = random.extent();
        Side to(random, arena, kind, extent, size);
        const bool on_stream = random.coin();
        INFO("round ", round, ": kind ", kind, ", elements of ", size, ", on a stream: ", on_stream);

        // Values that repeat after one, two or four bytes each take a path of their own.
        Bytes value = random.bytes(size);
        const std::size_t period = std::size_t{1} << random.upto(4);
        for (std::size_t index = period; index < size; ++index)
            value[index] = value[index - period];

        to.with_view([&](auto target) {
            as_value<1, 2, 3, 4, 6, 8, 12, 16>(
                value, [&](auto element) { on_stream ? stream.fill(target, element) : fill(target, element); });
        });
        stream.synchronize();
        for (std::size_t index = 0; index < count_of(extent); ++index)
            std::memcpy(to.element(index), value.data(), size);
        REQUIRE(to.matches_model());
    }
}

GPU_TEST("aligned fills of one, two and four bytes take effect, linear and pitched") {
    const auto check_fills = [&]<class T>(T first, T second) {
        const DeviceBuffer<T> line(gpu, 5);
        const DeviceBuffer2D<T> image(gpu, {2, 2});
        fill(line, first);
        fill(image, first);
        stream.fill(line.subspan(3), second);
        stream.fill(image.subview({1, 0}, {1, 2}), second);
        stream.synchronize();
        CHECK(test::download(line) == std::vector{first, first, first, second, second});
        CHECK(test::download(image) == std::vector{first, second, first, second});
    };
    check_fills(std::uint8_t{1}, std::uint8_t{2});
    check_fills(std::uint16_t{0x0102}, std::uint16_t{0x0304});
    check_fills(1.5F, -0.1F);
    check_fills(1.5, -0.1);
}
