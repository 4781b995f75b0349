// NVIDIA has no libraries for these systems.
#include "libraries/catalog/file_contents.hpp"

namespace latecu::detail {

bool is_link_stub(const char* /*path*/) noexcept {
    return false;
}

bool holds_gpu_code(const char* /*path*/, void* /*library*/) noexcept {
    return false;
}

} // namespace latecu::detail
