// Linked into the examples to run them on the simulator: its pretend OpenGL, and failures on request.
#include "tests/api/interop/pretend_opengl.hpp"

#include <cstdlib>

using namespace latecu;

namespace {

const struct Setup {
    Setup() {
        if (std::getenv("TEST_OTHER_VENDOR") != nullptr)
            sim::set_gl_device(sim::other_vendors_gpu);
        if (std::getenv("TEST_OUT_OF_MEMORY") != nullptr)
            sim::fail_allocations();
    }
} setup;

} // namespace

// With this defined, the linker has no need of the real one in the examples' library.
std::unique_ptr<example::OpenGlContext> example::open_headless_opengl() {
    return std::make_unique<test::PretendOpenGl>();
}
