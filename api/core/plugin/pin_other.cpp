// PluginPin where there is nothing to count: on Windows and with a shared latecu, the plugin stays loaded for good.
#include "api/core/deferred_destruction.hpp"
#include "api/core/plugin/pin.hpp"

namespace latecu::detail {

PluginPin::PluginPin() noexcept {
    destroy_deferred_at_unload(); // On Windows, having a hook is what pins the DLL.
}

PluginPin::~PluginPin() = default;

bool PluginPin::is_needed() noexcept {
    return false;
}

void PluginPin::wait_for_release() noexcept {}

} // namespace latecu::detail
