// Preloaded into examples/driver_api.c, this teaches the simulator that program's kernel.
#include <latecu/sim.hpp>

namespace {

[[gnu::constructor]] void register_scale() {
    latecu::sim::register_kernel<unsigned int*, unsigned int>(
        "scale", [](const latecu::sim::Thread& thread, unsigned int* x, unsigned int factor) {
            x[thread.x()] = x[thread.x()] * factor + static_cast<unsigned int>(thread.x());
        });
}

} // namespace
