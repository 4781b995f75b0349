// Recording a stream's work as a graph. capture.hpp has what the rest of the library does meanwhile.
#include "api/core/capture.hpp"
#include "api/core/capture_lock.hpp"
#include "api/graph/graph.hpp"

namespace latecu {

using namespace detail;

namespace {

/// Begins a capture, and ends it at the end of the scope unless end() was called.
class ThreadCapture final : public Capture {
public:
    ThreadCapture(StreamRef stream, GraphResource& graph) : stream_(stream), graph_(graph) {
        const ExclusiveCaptureLock entering;
        // In this mode, only the calling thread is barred from the calls that would spoil a capture.
        call<&Driver::StreamBeginCapture_v2>(stream.native(), sys::stream_capture_mode_thread_local);
        this_thread.capture = this;
    }

    ThreadCapture(const ThreadCapture&) = delete;
    ThreadCapture& operator=(const ThreadCapture&) = delete;

    ~ThreadCapture() {
        // The exception that is on its way says more than this result would.
        if (this_thread.capture == this)
            static_cast<void>(end());
        destroy_what_died();
    }

    [[nodiscard]] sys::Result end() noexcept {
        this_thread.capture = enclosing_;
        const ContextSwitch current(Access::anchor(stream_).context);
        sys::Graph captured = nullptr;
        const sys::Result result = try_call<&Driver::StreamEndCapture>(stream_.native(), &captured);
        context_lock_.reset();
        if (result == sys::success)
            graph_.handle = captured;
        return result;
    }

    void keep_alive(Retained<> resource) override {
        // The work may have gone to the stream of any capture that this thread is running.
        if (enclosing_ != nullptr)
            enclosing_->keep_alive(resource);
        graph_.kept.add(std::move(resource));
    }

private:
    StreamRef stream_;
    GraphResource& graph_;
    std::optional<ContextCaptureLock> context_lock_{std::in_place, Access::anchor(stream_).context,
                                                    ContextCaptureLock::For::capture};
    Capture* const enclosing_ = this_thread.capture;
};

void require_capturable(StreamRef stream) {
    stream.context().device().require(Feature::graphs);
    if (stream.native() == sys::stream_legacy())
        refuse("capture", "the legacy default stream cannot be captured; use a Stream",
               sys::error_stream_capture_unsupported);
    if (is_capturing(stream))
        refuse("capture", "the stream is already being captured", sys::error_illegal_state);
}

const char* advice_for(sys::Result result) {
    if (result == sys::error_stream_capture_unjoined)
        return "Before the work returns, the captured stream must wait() for every stream that waited for it.";
    if (result == sys::error_stream_capture_invalidated)
        return "A call that a capture does not allow, such as synchronize(), failed earlier, and the work went on.";
    return "";
}

} // namespace

Graph Graph::capture(StreamRef stream, void* work, void (*run)(void*)) {
    // The work runs under the caller's own current context, and may destroy the stream's owner.
    std::optional<ContextGuard> guard(std::in_place, stream);
    require_capturable(stream);
    const auto stream_alive = Retained<>::retain(Access::anchor(stream).resource);
    auto resource = make_resource<GraphResource>(Access::anchor(stream.context()));
    ThreadCapture recording(stream, *resource.get());
    guard.reset();

    run(work);

    if (const sys::Result result = recording.end(); result != sys::success)
        fail(result, name_of<&Driver::StreamEndCapture>(), advice_for(result));
    Graph graph;
    adopt(graph, std::move(resource));
    return graph;
}

} // namespace latecu
