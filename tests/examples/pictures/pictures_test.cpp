// The pictures that the image-filter and opengl-draw examples write.
#include "examples/common/opengl_context.hpp"
#include "tests/harness/test.hpp"

#include <latecu/latecu.hpp>
#include <latecu/sim.hpp>

#include <algorithm>
#include <random>

using namespace latecu;
using example::Picture;
using example::Pixel;

namespace {

const test::Environment no_cuda{{"LATECU_DISABLE", "1"}};

struct Fixture {
    /// Runs an example that must succeed and say `says`, and returns the picture that it wrote.
    Picture run(const std::string& program, const char* says, const test::Environment& environment = {},
                const std::string& input = {}) const {
        std::vector command{test::beside_program(program), folder / "out.png"};
        if (!input.empty())
            command.push_back(input);
        const test::Finished finished = test::run(command, environment);
        REQUIRE_MESSAGE(finished.exit_code == 0, finished.err);
        CHECK_CONTAINS(finished.out, says);
        return example::read_picture(command[1]);
    }

    std::string save(const Picture& picture) const {
        example::write_png(folder / "in.png", picture);
        return folder / "in.png";
    }

    test::TempDir folder;
};

Picture noise(Extent extent) {
    std::mt19937 random(7);
    Picture picture{extent, std::vector<Pixel>(extent.width * extent.height)};
    for (Pixel& pixel : picture.pixels)
        for (std::uint8_t& channel : pixel)
            channel = static_cast<std::uint8_t>(random());
    return picture;
}

Picture blurred(const Picture& in) {
    constexpr int bell[] = {1, 6, 15, 20, 15, 6, 1};
    const int width = static_cast<int>(in.extent.width), height = static_cast<int>(in.extent.height);
    Picture out = in;
    for (int at = 0; at < width * height; ++at) {
        for (int channel = 0; channel < 4; ++channel) {
            int sum = 0;
            for (int i = 0; i < 49; ++i) {
                const int x = std::clamp(at % width + i % 7 - 3, 0, width - 1);
                const int y = std::clamp(at / width + i / 7 - 3, 0, height - 1);
                sum += bell[i % 7] * bell[i / 7] * in.pixels[y * width + x][channel];
            }
            out.pixels[at][channel] = static_cast<std::uint8_t>(sum / (64 * 64));
        }
    }
    return out;
}

bool has_other_vendors_opengl() {
    try {
        return !example::open_headless_opengl()->is_nvidias();
    } catch (const std::runtime_error&) {
        return false;
    }
}

const test::Needs other_vendors_opengl{"OpenGL 4.5 through EGL, from another vendor than NVIDIA",
                                       has_other_vendors_opengl};

} // namespace

TEST_SUITE_BEGIN("image-filter");

TEST_CASE_FIXTURE(Fixture, "with no GPU, a dot is spread into a bell") {
    Picture dot{{11, 11}, std::vector<Pixel>(121)};
    dot.pixels[60] = {255, 128, 0, 255};
    const Picture out = run("image-filter", "Blurred on the CPU", no_cuda, save(dot));
    REQUIRE(out.extent == dot.extent);
    const int bell[] = {0, 0, 1, 6, 15, 20, 15, 6, 1, 0, 0};
    for (int i = 0; i < 121; ++i)
        for (int channel = 0; channel < 4; ++channel)
            CHECK(out.pixels[i][channel] == dot.pixels[60][channel] * bell[i % 11] * bell[i / 11] / (64 * 64));
}

TEST_CASE_FIXTURE(Fixture, "each compiler's kernel gives the right pixels, on the simulator and on the CPU device") {
    for (const Extent extent : {Extent{1, 1}, Extent{37, 18}}) {
        const std::string input = save(noise(extent));
        const Picture expected = blurred(noise(extent));
        for (const char* program : {"image-filter", "simulated-image-filter"}) {
            CHECK((run(program, "Blurred on the GPU", {{"LATECU_SIM_CHECK", "all"}}, input).pixels == expected.pixels));
            CHECK((run(program, "Blurred on the CPU", no_cuda, input).pixels == expected.pixels));
        }
    }
}

TEST_CASE_FIXTURE(Fixture, "files that cannot be read or written are named") {
    const std::string program = test::beside_program("image-filter");
    const test::Finished unread = test::run({program, folder / "out.png", folder.write("in.png", "text")}, no_cuda);
    CHECK(unread.exit_code == 1);
    CHECK_CONTAINS(unread.err, "in.png as a PNG");
    const test::Finished unwritten = test::run({program, folder / "absent/out.png", save(noise({2, 2}))}, no_cuda);
    CHECK(unwritten.exit_code == 1);
    CHECK_CONTAINS(unwritten.err, "cannot write");
    CHECK(test::run({program, "--help"}).exit_code == 2);
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("opengl-draw");

TEST_CASE_FIXTURE(Fixture, "the last frame reaches OpenGL in place, or through the host for another vendor's GPU") {
    const Picture shared = run("simulated-opengl-draw", "8 frames in place");
    REQUIRE(shared.extent == Extent{320, 200});
    CHECK(shared.pixels[100 * 320 + 160 - 56] == Pixel{0, 8, 16, 255}); // The centre of the red rings.
    CHECK(shared.pixels[100 * 320 + 160 + 56] == Pixel{16, 8, 0, 255});
    CHECK((run("simulated-opengl-draw", "through the host", {{"TEST_OTHER_VENDOR", "1"}}).pixels == shared.pixels));
}

TEST_CASE("with no CUDA, it says so") {
    const test::Finished finished = test::run({test::beside_program("opengl-draw")}, no_cuda);
    CHECK(finished.exit_code == 1);
    CHECK_CONTAINS(finished.err, "LATECU_DISABLE");
}

TEST_SUITE_END();

TEST_CASE("another vendor's real OpenGL holds pixels, and is named when the driver finds no context of NVIDIA's" *
          doctest::test_suite("real-opengl") * other_vendors_opengl) {
    const auto gl = example::open_headless_opengl();
    const example::GlImage image = gl->create_image(opengl::texture_2d_array, {10, 6, 3}, 2);
    const Picture picture = noise({5, 3});
    gl->write_image(image, picture.pixels, 2, 1);
    CHECK((gl->read_image(image, 2, 1) == picture.pixels));

    sim::set_gl_device(sim::no_gl_context);
    const opengl::Sharing sharing = opengl::sharing();
    CHECK_MESSAGE(sharing.status == opengl::SharingStatus::other_vendor, sharing.summary);
    CHECK_ERROR("another vendor's GPU or in software (", opengl::register_image(Context(), image.name));
}
