// When the driver's objects are destroyed. As a rule, that is at once, when the last reference goes. The exceptions:
//
// 1. What dies in a stream callback or during a capture is queued, as is what a running graph still needs.
// 2. Each call that creates, destroys or waits has a Cost, and destroys the queued objects of that cost or less.
// 3. An object whose destruction waits for the GPU stays queued until its context is idle, or memory is short: the
//    work that it would wait for may in turn be waiting for the caller.
#pragma once

#include <cstddef>
#include <optional>

namespace latecu::detail {

/// What destroying an object may have to wait for, in ascending order. Creating one counts the same.
enum class Cost {
    quick,    ///< Nothing: events, streams, textures, graphs, memory from a pool.
    slow,     ///< The host: it runs the user's destructors or joins threads.
    blocking, ///< All of a context's work: other memory, modules, contexts. Every wait for the GPU has this cost.
};

/// Memory counts as short once queued objects hold this much. Otherwise they would pile up behind a GPU that is never
/// idle.
constexpr std::size_t max_deferred_bytes = std::size_t{256} << 20;

/// Destroys the queued objects that a call of this cost may. With none queued, it only reads a counter or three.
void destroy_deferred(Cost call) noexcept;

/// The same for a blocking call when memory is short: it also waits for contexts that are busy.
void force_destroy_deferred() noexcept;

/// Makes sure that nothing stays queued when the plugin that contains latecu is unloaded.
void destroy_deferred_at_unload() noexcept;

/// Until the end of the scope, objects that die on this thread are queued if they cost more than `limit`, and the
/// thread leaves the queues alone.
class [[nodiscard]] DestructionLimit {
public:
    explicit DestructionLimit(Cost limit) noexcept;
    DestructionLimit(const DestructionLimit&) = delete;
    DestructionLimit& operator=(const DestructionLimit&) = delete;
    ~DestructionLimit();

private:
    std::optional<Cost> enclosing_;
};

} // namespace latecu::detail
