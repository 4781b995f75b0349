// Events, for streams and for the nodes of graphs.
#pragma once

#include "emulator/driver/stream/queue.hpp"

namespace latecu::emulator {

struct Event : ContextObject {
    using Handle = sys::Event;

    /// Records it in a stream, behind `after`.
    Mark record(Stream& stream, Marks after = {});

    unsigned flags = 0;
    Marks marks;                             ///< Empty until it is recorded.
    std::shared_ptr<Clock::time_point> time; ///< Of the latest record; an earlier one may still be queued.
    std::shared_ptr<Capture> capture;        ///< Set if the latest record was captured.
    Edges capture_tails;
};

/// A node that records an event or waits for one. It has nothing to run: each launch of its graph queues it as the
/// stream functions would. Its parameters are the `std::shared_ptr<Event>`.
Work event_work(sys::GraphNodeType type, sys::Event which);

} // namespace latecu::emulator
