// Gives an executable graph the work of another graph of the same form.
#pragma once

#include "emulator/driver/graph/schedule.hpp"

namespace latecu::emulator {

/// Why an update is not possible. The nodes are those of the new graph.
struct UpdateRefusal : Refusal {
    sys::GraphExecUpdateResultInfo info;
};

enum class Pairing {
    by_edges,    ///< Sinks pair in the order of their nodes, and then dependencies in the order of their edges.
    by_position, ///< The same, and the nodes must also have been added in the same order.
};

/// Gives each step of a schedule, and of those nested in it, the work of its partner in `source`. The steps keep their
/// nodes. If it throws an UpdateRefusal, nothing has changed.
void update(Executable& target, std::size_t schedule, const Executable& source, Pairing pairing);

/// What may not change in this type of work, for a message.
const char* why_update_fails(const Work& work);

} // namespace latecu::emulator
