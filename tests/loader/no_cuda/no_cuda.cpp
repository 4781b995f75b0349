// The library as it is built on systems that have no CUDA, such as macOS.
#include "tests/harness/test.hpp"

#include <latecu/latecu.hpp>

TEST_CASE("a platform without CUDA reports no driver, and searches nowhere") {
    const latecu::Report& report = latecu::probe();
    CHECK(report.status() == latecu::ProbeStatus::no_driver);
    CHECK(report.candidates().empty());
    CHECK(latecu::driver().Init(0) == latecu::sys::error_no_device);
    CHECK_ERROR(report.summary().c_str(), latecu::Context());
}
