// On Windows there are no stubs, and GPU code is known by a PE section's name.
#include "libraries/catalog/file_contents.hpp"

#include <string_view>

namespace latecu::detail {

/// Windows has import libraries instead, which cannot be loaded.
bool is_link_stub(const char* /*path*/) noexcept {
    return false;
}

bool holds_gpu_code(const char* /*path*/, void* library) noexcept {
    // A module's handle is the address of its first page, which lists its sections by eight letters of their names.
    constexpr std::size_t page = 4096;
    return std::string_view(static_cast<const char*>(library), page).find(".nv_fatb") != std::string_view::npos;
}

} // namespace latecu::detail
