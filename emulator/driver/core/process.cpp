#include "emulator/driver/core/process.hpp"
#include "emulator/driver/core/personality.hpp"

namespace latecu::emulator {

int level() {
    return personality().version();
}

std::mutex& model_lock() {
    return the<std::mutex>();
}

Call& this_call() {
    thread_local Call call;
    return call;
}

} // namespace latecu::emulator
