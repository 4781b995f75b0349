// Stops the driver's threads and frees its objects, before its code is unloaded.
#include "emulator/driver/dispatch/shut_down.hpp"
#include "emulator/driver/memory/memory.hpp"
#include "emulator/ptx/syntax/grammar.hpp"

#include <algorithm>
#include <thread>

namespace latecu::emulator {
namespace {

using namespace std::chrono_literals;

bool is_quiescent() {
    return this_process().calls == 0 &&
           std::ranges::none_of(busy_streams(), [](const auto& entry) { return entry.second->has_runner; });
}

// Static, so that a leak checker sees them as still in use.
void keep_for_ever(std::shared_ptr<std::byte> storage) {
    static auto* const kept = new std::vector<std::shared_ptr<std::byte>>;
    kept->push_back(std::move(storage));
}

} // namespace

bool quiesce(bool waits_for_callbacks) {
    set_fault(sys::error_deinitialized, "the process is exiting");
    for (const auto deadline = Clock::now() + 1s; !is_quiescent();) {
        if (!waits_for_callbacks && this_process().callbacks != 0 && Clock::now() > deadline)
            return false;
        const Unlocked unlocked;
        std::this_thread::sleep_for(100us);
    }
    return true;
}

void free_everything() {
    while (!busy_streams().empty())
        finish(tails(*busy_streams().begin()->second->context));
    end_this_thread();
    forget_ended_threads();
    for (const auto& [id, object] : singleton<Objects>()) {
        if (auto* context = dynamic_cast<Context*>(object.get()))
            context->legacy_stream = context->barrier_stream = nullptr;
        const auto* memory = dynamic_cast<const Allocation*>(object.get());
        if (memory && (memory->kind == Allocation::pinned || memory->kind == Allocation::managed))
            keep_for_ever(memory->storage);
    }
    while (!singleton<Objects>().empty())
        destroy(*singleton<Objects>().rbegin()->second);
    end_singletons();
    ptx::forget_rules();
    std::string().swap(this_process().fault_cause);
}

} // namespace latecu::emulator
