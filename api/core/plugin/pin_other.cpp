// PluginPin where there is nothing to count: on Windows and with a shared latecu, the plugin stays loaded for good.
#include "api/core/plugin/at_unload.hpp"
#include "api/core/plugin/pin.hpp"

namespace latecu::detail {
namespace {

void do_nothing() {}

} // namespace

PluginPin::PluginPin() noexcept {
    at_unload<do_nothing>(); // On Windows, having a hook is what pins the DLL.
}

PluginPin::~PluginPin() = default;

bool PluginPin::is_needed() noexcept {
    return false;
}

bool PluginPin::is_loading_thread() noexcept {
    return true;
}

void PluginPin::pin_for_good() noexcept {}

void PluginPin::wait_for_release() noexcept {}

} // namespace latecu::detail
