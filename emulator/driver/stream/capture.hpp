// What the rest of the driver has to know about stream capture, which graph/capture.cpp implements. Every refusal from
// these functions also invalidates the capture that caused it.
#pragma once

#include "emulator/driver/stream/edges.hpp"

#include <exception>

namespace latecu::emulator {

struct Capture;
struct Context;
struct Stream;
struct Work;

/// Adds work to a captured stream's graph.
void capture_work(Stream& stream, Work work);
/// Makes `stream` follow some nodes of a capture, joining the capture if need be.
void join_capture(Stream& stream, const std::shared_ptr<Capture>& capture, const Edges& nodes);

/// Invalidates a capture, and refuses the call.
[[noreturn]] void fail_capture(Capture& capture, sys::Result code, const char* why);
/// Refuses if the stream's capture has been invalidated.
void require_valid_capture(const Stream& stream);
/// For an event that was last recorded in this capture: refuses if the capture has ended or been invalidated.
void require_open(const Capture& capture);

/// For an unsafe call, which a capture forbids according to its own mode and the calling thread's.
void forbid_during_capture();
/// For a call that cannot be captured: refuses if this stream is being captured, in any mode.
void forbid_on_captured(const Stream& stream);
/// For a wait for a stream: both of those, and `forbid_implicit_capture`.
void forbid_during_capture(const Stream& stream);
/// For a call that involves every stream of a context: refuses if any is being captured, in any mode.
void forbid_during_capture(const Context& context);
/// Refuses the legacy stream while a stream that it would wait for is being captured.
void forbid_implicit_capture(const Stream& stream);

/// Spans the checks of a launch or a wait. If they fail while it is being captured, its graph would lack that work, so
/// the capture is invalidated.
class InvalidateOnFailure {
public:
    explicit InvalidateOnFailure(const Stream& stream) : stream_(stream) {}
    InvalidateOnFailure(const InvalidateOnFailure&) = delete;
    InvalidateOnFailure& operator=(const InvalidateOnFailure&) = delete;
    ~InvalidateOnFailure();

private:
    const Stream& stream_;
    int exceptions_before_ = std::uncaught_exceptions();
};

} // namespace latecu::emulator
