// Copies and fills as work, for the nodes of graphs.
#pragma once

#include "emulator/driver/stream/queue.hpp"

namespace latecu::emulator {

Work copy_work(const sys::Memcpy3d& copy);
Work fill_work(const sys::MemsetNodeParams& fill);

} // namespace latecu::emulator
