// Creates each thread's state, and frees it once the thread has ended.
#include "emulator/driver/device/threads.hpp"
#include "emulator/driver/core/platform.hpp"

#include <utility>

namespace latecu::emulator {
namespace {

thread_local ThreadState* own_state = nullptr;
std::atomic<ThreadState*> ended = nullptr;

// It takes no lock: at exit, Windows may have killed a thread that holds it.
void thread_ends(void* given) {
    auto* state = static_cast<ThreadState*>(given);
    if (own_state == state)
        own_state = nullptr; // A later destructor of this thread may still call the driver.
    state->next_ended = ended.load();
    while (!ended.compare_exchange_weak(state->next_ended, state)) {
    }
}

struct ThreadStateKey : platform::ThreadLocalKey {
    ThreadStateKey() : ThreadLocalKey(thread_ends) {}
};

} // namespace

ThreadState& this_thread_state() {
    static Id last = 0;
    if (!own_state) {
        own_state = new ThreadState{++last};
        singleton<ThreadStateKey>().set(own_state);
    }
    return *own_state;
}

void end_this_thread() {
    if (!own_state)
        return;
    singleton<ThreadStateKey>().set(nullptr);
    thread_ends(own_state);
}

void forget_ended_threads() {
    if (!ended.load(std::memory_order_relaxed))
        return;
    for (ThreadState* next = ended.exchange(nullptr); next;) {
        const std::unique_ptr<ThreadState> state(std::exchange(next, next->next_ended));
        for (const auto& [context, stream] : state->streams)
            destroy(*stream);
    }
}

std::shared_ptr<Context> current_context() {
    const sys::Context top = this_thread_state().top();
    require(top != nullptr, sys::error_invalid_context, "this thread has no current context");
    auto context = find<Context>(top);
    require(context && context->active, sys::error_context_is_destroyed, "the current context has been destroyed");
    return context;
}

} // namespace latecu::emulator
