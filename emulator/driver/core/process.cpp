#include "emulator/driver/core/process.hpp"
#include "emulator/driver/core/personality.hpp"
#include "support/immortal.hpp"

namespace latecu::emulator {
namespace {

std::atomic<const Singleton*> newest_singleton = nullptr;

} // namespace

Singleton::Singleton(void (*destroy)()) noexcept : end(destroy), earlier(newest_singleton.exchange(this)) {}

void end_singletons() {
    for (const Singleton* singleton = newest_singleton.exchange(nullptr); singleton; singleton = singleton->earlier)
        singleton->end();
}

int level() {
    return personality().version();
}

Lock& model_lock() {
    static detail::Immortal<Lock> lock;
    return *lock;
}

Process& this_process() {
    static detail::Immortal<Process> process;
    return *process;
}

Call& this_call() {
    thread_local Call call;
    return call;
}

} // namespace latecu::emulator
