// The test subject's steps that need Windows.
#include "tests/loader/subject.hpp"

#include "loader/core/os.hpp"
#include "loader/core/windows/wide.hpp"

bool platform_step(std::string_view name, const std::string& argument) {
    using namespace latecu::detail;
    const os::Wide path(os::absolute(argument.c_str()).c_str());
    return (name == "preload" && LoadLibraryW(path.c_str())) || (name == "chdir" && SetCurrentDirectoryW(path.c_str()));
}
