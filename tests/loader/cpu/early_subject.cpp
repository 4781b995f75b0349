// A subject that uses a static library's kernel from a static constructor, ahead of the library in the link.
#include "loader/core/os.hpp"
#include "support/environment/variable.hpp"

#include <latecu/probe.hpp>

#include <cstdio>

int run_kernel();

namespace {

[[maybe_unused]] const bool ran = [] {
    static const latecu::detail::EnvironmentVariable root("SUBJECT_ROOT");
    latecu::detail::os::root = root.c_str();
    const latecu::Report& cuda = latecu::probe();
    std::printf("cpu=%d\nsummary=%s\n", cuda.is_cpu(), cuda.summary().c_str());
    if (cuda.is_cpu())
        std::printf("answer=%d\n", run_kernel());
    return true;
}();

} // namespace

int main() {}
