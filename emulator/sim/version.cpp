// The one file that is compiled for each CUDA version that the simulator can claim.
#include "emulator/sim/simulator.hpp"

namespace latecu::emulator {

int Simulator::version() const {
    return LATECU_SIM_VERSION;
}

} // namespace latecu::emulator
