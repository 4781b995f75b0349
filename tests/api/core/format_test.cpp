// The fmt formatters of <latecu/format.hpp>.
#include "tests/api/suite.hpp"

#include <latecu/format.hpp>

TEST_CASE("values format with fmt, as strings do") {
    CHECK(fmt::format("{} at {}", Extent{4, 3}, Offset{1, 2}) == "4 x 3 x 1 at (1, 2, 0)");
    CHECK(fmt::format("{:>5}|{}", ComputeCapability{9, 0}, Feature::ipc) == "  9.0|ipc");
    CHECK(fmt::format("{} {}", sys::error_no_device, static_cast<sys::Result>(4321)) == "CUDA_ERROR_NO_DEVICE 4321");
    CHECK(fmt::format("{}: {}", probe().status(), probe()) == "ready: " + probe().summary());
    CHECK(fmt::format("{}", Device()) == "device 0 (" + Device().name() + ")");
}
