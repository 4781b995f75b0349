#include "emulator/driver/core/user_code.hpp"
#include "emulator/driver/core/process.hpp"

#include <thread>
#include <utility>
#include <vector>

namespace latecu::emulator {
namespace {

struct Finalizers {
    std::vector<std::function<void()>> due;
};

} // namespace

void call_on_driver_thread(const std::function<void()>& function) {
    const Unlocked unlocked;
    std::thread([&] {
        this_call().in_user_code = true;
        function();
    }).join();
}

void add_finalizer(std::function<void()> function) {
    the<Finalizers>().due.push_back(std::move(function));
}

void run_finalizers() {
    for (const auto& function : std::exchange(the<Finalizers>().due, {}))
        call_on_driver_thread(function);
}

} // namespace latecu::emulator
