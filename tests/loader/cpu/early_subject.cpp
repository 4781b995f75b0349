// A subject that uses a static library's kernel from a static constructor, ahead of the library in the link.
#include "loader/core/os.hpp"

#include <latecu/probe.hpp>

#include <cstdio>
#include <cstdlib>

int run_kernel();

namespace {

[[maybe_unused]] const bool ran = [] {
    latecu::detail::os::root = std::getenv("SUBJECT_ROOT");
    const latecu::Report& cuda = latecu::probe();
    std::printf("cpu=%d\nsummary=%s\n", cuda.is_cpu(), cuda.summary().c_str());
    if (cuda.is_cpu())
        std::printf("answer=%d\n", run_kernel());
    return true;
}();

} // namespace

int main() {}
