// Plays another library that is capturing a graph.
#pragma once

#include "tests/harness/test.hpp"

#include <latecu/driver.hpp>
#include <latecu/stream.hpp>

#include <future>

namespace test {

/// Runs `work` while another thread captures a stream as the CUDA runtime does by default, and gives the result of
/// ending that capture.
template <class Work>
latecu::sys::Result beside_global_capture(latecu::ContextRef context, Work work) {
    using namespace latecu;
    const Stream captured(context);
    std::promise<void> begun, worked;
    auto result = std::async(std::launch::async, [&, done = worked.get_future()] {
        const ContextScope scope(context);
        driver().StreamBeginCapture_v2(captured.native(), sys::stream_capture_mode_global);
        begun.set_value();
        done.wait();
        sys::Graph graph = nullptr;
        const sys::Result ended = driver().StreamEndCapture(captured.native(), &graph);
        return ended == sys::success ? driver().GraphDestroy(graph) : ended;
    });
    begun.get_future().wait();
    CHECK_NOTHROW(work());
    worked.set_value();
    return result.get();
}

} // namespace test
