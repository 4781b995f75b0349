// Keeps the plugin that contains latecu loaded while its stream callbacks are queued.
//
// Unloading cannot wait for them instead. dlclose() holds the dynamic linker's lock while it runs destructors, and a
// callback needs that lock for things as ordinary as the first use of a thread_local object.
#pragma once

namespace latecu::detail {

/// While one exists, dlclose() returns at once and leaves the plugin loaded.
class PluginPin {
public:
    PluginPin() noexcept;
    PluginPin(const PluginPin&) = delete;
    PluginPin& operator=(const PluginPin&) = delete;
    ~PluginPin();

    /// False if this copy of latecu is never unloaded, as in an executable.
    static bool is_needed() noexcept;

    /// The last pin is released on a thread of its own. This waits for that, so that a plugin can be unloaded as soon
    /// as it has synchronized its streams.
    static void wait_for_release() noexcept;

private:
    [[maybe_unused]] bool is_counted_ = false;
};

} // namespace latecu::detail
