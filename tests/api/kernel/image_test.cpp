// Reading images, and refusing damaged ones before the driver sees them.
#include "tests/api/suite.hpp"

#if __has_include("basic_fatbin.h")
#include "basic_fatbin.h"
#include "basic_sm90_cubin.h"
#else
constexpr std::string_view basic_fatbin, basic_sm90_cubin;
#endif

#include <latecu/image_info.hpp>
#include <latecu/link.hpp>
#include <latecu/requirements.hpp>

#include <cstring>
#include <filesystem>
#include <random>

using namespace std::string_view_literals;

namespace {

const test::Needs compiled_images{"nvcc when the suite is built", [] { return !Image(basic_fatbin).bytes().empty(); }};

template <class Integer>
void put(std::string& bytes, std::size_t at, Integer value) {
    std::memcpy(bytes.data() + at, &value, sizeof value);
}

struct Entry {
    std::uint16_t kind;
    std::uint32_t architecture;
    std::uint64_t flags = 0;
};

constexpr std::uint16_t ptx = 1, cubin = 2;
constexpr std::uint64_t one_gpu = 0x100000, family = 0x200000;

/// Only the table of contents is true: the entries claim to be compressed, and those of PTX to be version 8.7.
std::string fatbin_of(std::initializer_list<Entry> entries) {
    constexpr std::uint64_t lz4 = 0x2000;
    std::string bytes("\x50\xED\x55\xBA\1\0\x10\0\0\0\0\0\0\0\0\0"sv);
    for (const Entry& entry : entries) {
        std::string header(64, '\0');
        put(header, 0, entry.kind);
        put(header, 4, 64);
        put(header, 24, 8 << 16 | 7);
        put(header, 28, entry.architecture);
        put(header, 40, entry.flags | lz4);
        bytes += header;
    }
    put(bytes, 8, bytes.size() - 16);
    return bytes;
}

std::string with_crlf(std::string_view bytes) {
    std::string converted;
    for (const char byte : bytes)
        converted += byte == '\n' ? "\r\n" : std::string(1, byte);
    return converted;
}

} // namespace

TEST_CASE("PTX tells its version, its target and the oldest driver") {
    const std::pair<std::string, int> oldest[] = {
        {"6.3", 10000}, {"7.4", 11040}, {"8.5", 12050}, {"8.6", 12070}, {"9.1", 13010}};
    for (const auto& [version, cuda] : oldest) {
        const ImageInfo info = inspect_image("// .version 1.0\r\n.version " + version + "\n.target debug, sm_90a\n");
        CHECK(info.summary == "PTX " + version + " for sm_90a");
        CHECK(to_string(info.ptx_version()) == version);
        CHECK(info.oldest_cuda() == cuda);
        CHECK(info.runs_on({9, 0}, cuda));
        CHECK_CONTAINS(info.why_not({9, 0}, cuda - 10), "needs a driver for CUDA");
    }
    CHECK_CONTAINS(inspect_image("junk").why_not({9, 0}), "not a cubin, a fatbin or PTX");
}

TEST_CASE("a fatbin runs where one of its entries does") {
    const auto gpus_for = [](std::initializer_list<Entry> entries) {
        std::vector<int> gpus;
        for (const int gpu : {75, 80, 86, 90, 100, 103, 120})
            if (inspect_image(fatbin_of(entries)).runs_on({gpu / 10, gpu % 10}))
                gpus.push_back(gpu);
        return gpus;
    };
    CHECK(gpus_for({{cubin, 80}, {cubin, 120}}) == std::vector{80, 86, 120});
    CHECK(gpus_for({{cubin, 86}, {ptx, 103}}) == std::vector{86, 103, 120});
    CHECK(gpus_for({{ptx, 90, one_gpu}, {cubin, 100, one_gpu}}) == std::vector{90, 100});
    CHECK(gpus_for({{ptx, 100, family}}) == std::vector{100, 103});
    CHECK(gpus_for({}).empty());
    CHECK(inspect_image(fatbin_of({{cubin, 80}, {cubin, 120}})).why_not({9, 0}) ==
          "the image is a fatbin that holds sm_80 and sm_120, and no PTX; this GPU is sm_90");
}

TEST_CASE("nvcc's images tell what they hold" * compiled_images) {
    const ImageInfo fat = inspect_image(basic_fatbin);
    CHECK(fat.summary == "a fatbin that holds sm_75, and PTX 7.0 for sm_75");
    CHECK(inspect_image(basic_sm90_cubin).summary == "a cubin for sm_90");
    CHECK(inspect_image(basic_sm90_cubin).oldest_cuda() >= 12000);
}

GPU_TEST("a fatbin for other GPUs is refused with what it holds, and no device is chosen for it") {
    const std::string image = fatbin_of({{cubin, 30}, {cubin, 990}});
    CHECK(test::code_of([&] { Module(gpu, image); }) == sys::error_no_binary_for_gpu);
    CHECK_ERROR("holds sm_30 and sm_990, and no PTX; this GPU is sm_", Module(gpu, image));
    CHECK_CONTAINS(choose_device({.image = image}).summary, "holds sm_30 and sm_990");
    CHECK(choose_device({.image = ".version 7.0\n.target sm_52\n"}));
}

GPU_TEST("a binary whose line ends were converted never reaches the driver" * compiled_images) {
    for (const Image image : {Image(basic_sm90_cubin), Image(basic_fatbin)})
        CHECK_ERROR("converted to CRLF", Module(gpu, with_crlf(image.bytes())));
}

TEST_CASE("a cubin is refused for any offset or index that leads nowhere" * compiled_images) {
    const std::string good(Image(basic_sm90_cubin).bytes());
    std::uint64_t sections = 0;
    std::memcpy(&sections, good.data() + 40, sizeof sections);
    const std::size_t symbols = sections + 3 * 64; // Where nvcc puts their header.
    const std::pair<std::size_t, const char*> damage[] = {{4, "64-bit"},
                                                          {58, "wrong size"},
                                                          {62, "table of names"},
                                                          {symbols, "a name lies outside"},
                                                          {symbols + 24, "cut short"},
                                                          {symbols + 32, "cut short"},
                                                          {symbols + 40, "linked to one"},
                                                          {symbols + 56, "symbols have"}};
    for (const auto& [at, reason] : damage) {
        std::string bad = good;
        put(bad, at, std::uint16_t{0xEEEE});
        CHECK_CONTAINS(inspect_image(bad).error, reason);
    }
}

TEST_CASE("an image that is damaged at random is described or refused" * compiled_images) {
    std::mt19937 random(11);
    for (const Image image : {Image(basic_sm90_cubin), Image(basic_fatbin)}) {
        int refused = 0;
        for (int round = 0; round < 300; ++round) {
            // A vector has no spare bytes, so a sanitizer sees a read past the end.
            const std::size_t size = image.bytes().size() - (round % 10 == 0 ? random() % 100 : 0);
            std::vector<char> bytes(image.bytes().begin(), image.bytes().begin() + static_cast<std::ptrdiff_t>(size));
            for (int change = 0; change < 8; ++change)
                bytes[random() % size] = static_cast<char>(random());
            const ImageInfo info = inspect_image(bytes);
            REQUIRE(info.summary.empty() != info.error.empty());
            refused += info ? 0 : 1;
        }
        CHECK(refused > 30);
    }
}

GPU_TEST("Tile IR is the driver's to judge") {
    const std::string image = std::string("\177TileIR\0"sv) + std::string(64, '\0');
    CHECK(inspect_image(image).oldest_cuda() == 13010);
    CHECK_ERROR("The image is Tile IR; this GPU", Module(gpu, image));
}

GPU_TEST("a huge file is refused unread") {
    const test::TempDir folder;
    const auto huge = [&](const char* name, std::string_view start) {
        std::string path = folder.write(name, std::string(start));
        std::filesystem::resize_file(std::u8string(path.begin(), path.end()), std::uintmax_t{3} << 30);
        return path;
    };
    CHECK_ERROR("film.mp4: image: it is not a cubin", Module::from_file(gpu, huge("film.mp4", "ftyp")));
    CHECK_ERROR("has 3.0 GiB, and an image may have 2.0 GiB", LinkInput::from_file(huge("big.cubin", "\177ELF")));
    CHECK_CONTAINS(ImageInfo::from_file(folder / "film.mp4").error, "not a cubin");
}

GPU_TEST("references to textures and surfaces are not taken for undefined symbols") {
    const char* const image = R"(.version 7.0
        .target sm_52
        .address_size 64
        .global .texref picture;
        .global .surfref canvas;
        .visible .entry paint() {
            .reg .b32 %r<5>;
            mov.b32 %r0, 0;
            tex.1d.v4.s32.s32 {%r1, %r2, %r3, %r4}, [picture, {%r0}];
            sust.b.1d.b32.trap [canvas, {%r0}], {%r1};
            ret;
        })";
    CHECK(Module(gpu, link_images(gpu, {image})).has_kernel("paint"));
}
