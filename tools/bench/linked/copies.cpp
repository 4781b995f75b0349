#include "linked.hpp"

#include <latecu/pinned_buffer.hpp>

#include <algorithm>
#include <cstring>
#include <random>

namespace bench {
namespace {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = kib * kib;
constexpr std::size_t gib = kib * mib;

/// One copy. The host's side has no padding, and the device's has `pitch` bytes from row to row.
struct Shape {
    std::size_t width = 0;
    std::size_t height = 1;
    std::size_t pitch = width;

    std::size_t bytes() const { return width * height; }
};

class Copier {
public:
    explicit Copier(latecu::ContextRef gpu)
        : stream_(gpu), pattern_(gpu, gib), device_(gpu, gib), pinned_(gpu, gib), pageable_(gib) {
        std::minstd_rand random; // Any bytes will do that do not repeat in step with a chunk
        constexpr std::size_t period = 1'000'003;
        std::generate_n(pinned_.begin(), period, [&] { return static_cast<std::byte>(random() | 1); });
        for (std::size_t start = period; start < gib; start += period)
            std::memcpy(&pinned_[start], pinned_.data(), std::min(period, gib - start));
        latecu::copy(pinned_, pattern_);
    }

    /// A `repeated` copy is timed as one of a series, which finds latecu's threads awake.
    Row row(const std::string& name, Shape shape, bool up, bool repeated = false) {
        const std::array<Way, 4> ways{{{"latecu", pageable_.data(), &Copier::by_latecu},
                                       {"driver", pageable_.data(), &Copier::by_driver},
                                       {"runtime", pageable_.data(), &Copier::by_runtime},
                                       {"pinned", pinned_.data(), &Copier::by_driver}}};
        const std::size_t runs = repeated || shape.bytes() < mib ? 16 : 1;
        std::vector<Arm> arms;
        arms.reserve(ways.size());
        for (const Way& way : ways)
            arms.push_back({way.name, [&] { return 1e6 * seconds([&] { run(way, shape, up); }, runs); }});

        Row row{(up ? "Upload " : "Download ") + name, "us", shape.bytes()};
        // As many rounds as there is time for. Staging has started by the end of the first warm-up that needs it.
        const auto rounds = static_cast<int>(std::clamp<std::size_t>(gib / shape.bytes() / runs, 5, 61));
        row = measure(row, arms, {.timed = rounds, .warm_up = rounds / 10});
        for (const Way& way : ways)
            verify(copies_right(way, shape, up), row.name + " by " + way.name);
        return row;
    }

private:
    struct Way {
        std::string name;
        std::byte* host;
        void (Copier::*copy)(std::byte* host, Shape shape, bool up) const;
    };

    void run(const Way& way, Shape shape, bool up) const {
        (this->*way.copy)(way.host, shape, up);
        // latecu promises that a download is complete on return, and has asked the stream itself.
        if (up || way.copy != &Copier::by_latecu)
            must(cuStreamSynchronize(stream_.native()));
    }

    latecu::DeviceView2D<std::byte> rows_of(Shape shape) const {
        return device_.as_2d({shape.width, shape.height}, {shape.pitch});
    }

    void by_latecu(std::byte* host, Shape shape, bool up) const {
        const std::span memory(host, shape.bytes());
        const auto copy = [&](const auto& device) { up ? stream_.copy(memory, device) : stream_.copy(device, memory); };
        shape.height == 1 ? copy(device_.first(shape.width)) : copy(rows_of(shape));
    }

    void by_driver(std::byte* host, Shape shape, bool up) const {
        const CUdeviceptr device = device_address(device_.data());
        if (shape.height == 1)
            return must(up ? cuMemcpyHtoDAsync(device, host, shape.width, stream_.native())
                           : cuMemcpyDtoHAsync(host, device, shape.width, stream_.native()));
        const CUDA_MEMCPY2D copy{.srcMemoryType = up ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                                 .srcHost = host,
                                 .srcDevice = device,
                                 .srcPitch = up ? shape.width : shape.pitch,
                                 .dstMemoryType = up ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
                                 .dstHost = host,
                                 .dstDevice = device,
                                 .dstPitch = up ? shape.pitch : shape.width,
                                 .WidthInBytes = shape.width,
                                 .Height = shape.height};
        must(cuMemcpy2DAsync(&copy, stream_.native()));
    }

    void by_runtime(std::byte* host, Shape shape, bool up) const {
        std::byte* const to = up ? device_.data() : host;
        const std::byte* const from = up ? host : device_.data();
        const cudaMemcpyKind kind = up ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
        must(shape.height == 1
                 ? cudaMemcpyAsync(to, from, shape.width, kind, stream_.native())
                 : cudaMemcpy2DAsync(to, up ? shape.pitch : shape.width, from, up ? shape.width : shape.pitch,
                                     shape.width, shape.height, kind, stream_.native()));
    }

    /// Copies the pattern over zeros. What sets the scene, and what looks at it, are the driver's own copies.
    bool copies_right(const Way& way, Shape shape, bool up) {
        const auto fetch_pattern = [&](std::byte* host) {
            must(cuMemcpyDtoH(host, device_address(pattern_.data()), shape.bytes()));
        };
        std::byte* const other = way.host == pinned_.data() ? pageable_.data() : pinned_.data();
        if (up) {
            fetch_pattern(way.host);
            latecu::fill(device_, std::byte{0});
            run(way, shape, true);
            run({"", other, &Copier::by_driver}, shape, false);
        } else {
            fetch_pattern(other);
            run({"", other, &Copier::by_driver}, shape, true);
            std::memset(way.host, 0, shape.bytes());
            run(way, shape, false);
        }
        return std::memcmp(way.host, other, shape.bytes()) == 0;
    }

    latecu::Stream stream_;
    latecu::DeviceBuffer<std::byte> pattern_;
    latecu::DeviceBuffer<std::byte> device_;
    latecu::PinnedBuffer<std::byte> pinned_;
    std::vector<std::byte> pageable_;
};

} // namespace

Rows copy_rows(latecu::ContextRef gpu) {
    constexpr std::array sizes{std::size_t{1}, 4 * kib, 64 * kib, 256 * kib, mib,       2 * mib,
                               4 * mib,        8 * mib, 16 * mib, 64 * mib,  256 * mib, gib};
    // 3840 x 2160 pixels of four bytes. The pitch is wider than a row, so that the copy really is two-dimensional.
    constexpr Shape frame{.width = 3840 * 4, .height = 2160, .pitch = 4096 * 4};
    Copier copier(gpu);
    Rows rows;
    for (const bool up : {true, false}) {
        for (const std::size_t bytes : sizes)
            rows.push_back(copier.row(size_name(bytes), {bytes}, up));
        for (const std::size_t bytes : {512 * kib, mib, 2 * mib, 8 * mib})
            rows.push_back(copier.row(size_name(bytes) + ", repeated", {bytes}, up, true));
        rows.push_back(copier.row("a pitched 4K frame", frame, up));
    }
    return rows;
}

} // namespace bench
