// Keeps the plugin that contains latecu loaded while its stream callbacks are queued.
//
// Unloading cannot wait for them instead. dlclose() holds the dynamic linker's lock while it runs destructors, and a
// callback needs that lock for things as ordinary as the first use of a thread_local object.
#pragma once

#include <atomic>
#include <optional>

namespace latecu::detail {

/// While one exists, dlclose() returns at once and leaves the plugin loaded.
class PluginPin {
public:
    PluginPin() noexcept;
    PluginPin(const PluginPin&) = delete;
    PluginPin& operator=(const PluginPin&) = delete;
    ~PluginPin(); // NOLINT(performance-trivially-destructible): on Linux it is not.

    /// False if this copy of latecu is never unloaded, as in an executable.
    static bool is_needed() noexcept;

    /// The last pin is released on a thread of its own. This waits for that, so that a plugin can be unloaded as soon
    /// as it has synchronized its streams.
    static void wait_for_release() noexcept;

private:
    friend class StreamPin;

    /// Whether this thread has loaded the plugin, and so is none that the plugin's destructors may join.
    static bool is_loading_thread() noexcept;
    static void pin_for_good() noexcept;

    [[maybe_unused]] bool is_counted_ = false;
};

/// A thread that the plugin's destructors join would deadlock with dlclose() if it kept coming back for the linker's
/// lock. So the pin for a callback from any thread but the loading one lasts as long as the callback's stream.
class StreamPin {
public:
    StreamPin() = default;
    StreamPin(const StreamPin&) = delete;
    StreamPin& operator=(const StreamPin&) = delete;

    ~StreamPin() {
        if (!pin_)
            return;
        pin_.reset();
        PluginPin::wait_for_release();
    }

    /// Call it before pinning for a callback. `of_stream` is null if the stream is not latecu's.
    static void prepare(StreamPin* of_stream) noexcept {
        if (!PluginPin::is_needed() || PluginPin::is_loading_thread())
            return;
        if (of_stream == nullptr)
            PluginPin::pin_for_good();
        else if (!of_stream->is_taken_.exchange(true))
            of_stream->pin_.emplace();
    }

private:
    std::atomic<bool> is_taken_{false};
    std::optional<PluginPin> pin_;
};

} // namespace latecu::detail
