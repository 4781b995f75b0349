// Streams, events, callbacks and capture.
#include "kernels.hpp"
#include "trials.hpp"

#include <atomic>
#include <thread>

namespace differential {
namespace {

void on_stream_reached(cudaStream_t, cudaError_t, void*) {}

/// Holds up a stream while it lives.
class Blocker {
public:
    explicit Blocker(cudaStream_t blocked) : stream_(blocked) {
        const auto wait = [](void* is_open) { static_cast<std::atomic<bool>*>(is_open)->wait(false); };
        must(cudaLaunchHostFunc(stream_, wait, is_open_));
    }
    Blocker(const Blocker&) = delete;
    Blocker& operator=(const Blocker&) = delete;
    ~Blocker() {
        *is_open_ = true;
        is_open_->notify_all();
        cudaStreamSynchronize(stream_);
    }

private:
    cudaStream_t stream_;
    std::atomic<bool>* is_open_ = new std::atomic<bool>;
};

void ask_for_unfinished_work(Answer& answer) {
    const cudaEvent_t pending = new_event(), done = event();
    const Blocker blocker(stream());
    answer << cudaEventRecord(pending, stream()) << cudaStreamQuery(stream()) << cudaPeekAtLastError()
           << cudaEventQuery(pending) << cudaPeekAtLastError() << cudaEventElapsedTime(unread, done, pending)
           << cudaPeekAtLastError();
}

/// Which streams have to wait while one is held up.
void ask_for_default_streams(Answer& answer) {
    const cudaStream_t streams[] = {nullptr, cudaStreamPerThread, make(cudaStreamCreate), stream()};
    for (const cudaStream_t held : streams) {
        const Blocker blocker(held);
        answer << cudaStreamQuery(held) << cudaStreamQuery(cudaStreamLegacy);
    }
}

void ask_for_callbacks(Answer& answer) {
    struct Seen {
        cudaStream_t stream;
        cudaError_t status, allocation, last_error;
    };
    const auto look = [](cudaStream_t given, cudaError_t status, void* seen) {
        *static_cast<Seen*>(seen) = {given, status, cudaMalloc(unread, 4), cudaGetLastError()};
    };
    for (const cudaStream_t each : {stream(), cudaStream_t{}, cudaStreamPerThread}) {
        Seen seen{};
        answer << cudaStreamAddCallback(each, look, &seen, 0) << cudaStreamSynchronize(each) << (seen.stream == each)
               << seen.status << seen.allocation << seen.last_error;
    }
}

} // namespace

void add_stream_questions(Questions& questions) {
    ASK(cudaStreamCreate, unread);
    ASK(cudaStreamCreateWithFlags, unread, cudaStreamNonBlocking);
    ASK(cudaStreamCreateWithPriority, unread, cudaStreamNonBlocking, 0);
    ASK(cudaStreamDestroy, new_stream());
    ASK(cudaStreamQuery, stream());
    ASK(cudaStreamSynchronize, stream());
    ASK(cudaStreamWaitEvent, stream(), event(), 0);
    ASK(cudaStreamGetFlags, stream(), unread);
    ASK(cudaStreamGetPriority, stream(), unread);
    ASK(cudaStreamGetId, stream(), unread);
    ASK(cudaStreamGetDevice, stream(), unread);
    ASK(cudaStreamGetAttribute, stream(), cudaLaunchAttributePriority, unread);
    ASK(cudaStreamSetAttribute, stream(), cudaLaunchAttributePriority, unread);
    ASK(cudaStreamCopyAttributes, stream(), cudaStreamPerThread);
    ASK(cudaStreamAddCallback, stream(), on_stream_reached, nullptr, 0);
    ASK(cudaLaunchHostFunc, stream(), do_nothing, nullptr);
#if CUDART_VERSION >= 13020
    ASK(cudaLaunchHostFunc_v2, stream(), do_nothing, nullptr, 0);
#endif

    ASK(cudaEventCreate, unread);
    ASK(cudaEventCreateWithFlags, unread, cudaEventDisableTiming);
    ASK(cudaEventDestroy, new_event());
    ASK(cudaEventRecord, new_event(), stream());
    ASK(cudaEventRecordWithFlags, new_event(), stream(), 0);
    ASK(cudaEventQuery, event());
    ASK(cudaEventSynchronize, event());
    ASK(cudaEventElapsedTime, unread, event(), event());

    ASK(cudaStreamBeginCapture, stream(), cudaStreamCaptureModeRelaxed);
    ASK(cudaStreamBeginCaptureToGraph, stream(), graph(), kept(node(cudaGraphNodeTypeEmpty)), nullptr, Count{1},
        cudaStreamCaptureModeRelaxed);
    ASK(cudaStreamEndCapture, capturing_stream(), unread);
    ASK(cudaStreamIsCapturing, capturing_stream(), unread);
    ASK(cudaThreadExchangeStreamCaptureMode, kept(cudaStreamCaptureModeGlobal));
#if CUDART_VERSION < 13000
    ASK(cudaEventElapsedTime_v2, unread, event(), event());
    ASK(cudaStreamGetCaptureInfo, capturing_stream(), unread, unread, unread, unread, unread);
    ASK(cudaStreamGetCaptureInfo_v3, capturing_stream(), unread, unread, unread, unread, unread, unread);
    ASK_ABOUT("with no edges", cudaStreamUpdateCaptureDependencies, capturing_stream(), unread, Count{0}, 1);
    ASK(cudaStreamUpdateCaptureDependencies_v2, capturing_stream(), unread, nullptr, Count{0}, 1);
#else
    ASK(cudaStreamGetCaptureInfo, capturing_stream(), unread, unread, unread, unread, unread, unread);
    ASK(cudaStreamUpdateCaptureDependencies, capturing_stream(), unread, nullptr, Count{0}, 1);
#endif

    questions.add("work that has yet to finish", ask_for_unfinished_work);
    questions.add("the default streams", ask_for_default_streams);
    questions.add("what a callback sees", ask_for_callbacks);
    questions.add("destroying a default stream", [](Answer& answer) {
        answer << cudaStreamDestroy(cudaStreamLegacy) << cudaStreamDestroy(cudaStreamPerThread);
    });
    questions.add("timing events that cannot be timed", [](Answer& answer) {
        const cudaEvent_t untimed = new_event(cudaEventDisableTiming);
        answer << cudaEventRecord(untimed, stream()) << cudaEventSynchronize(untimed)
               << cudaEventElapsedTime(unread, event(), untimed) << cudaEventElapsedTime(unread, event(), new_event())
               << cudaEventCreateWithFlags(unread, cudaEventInterprocess);
    });
    questions.add("the last error", [](Answer& answer) {
        answer << cudaSetDevice(-1) << cudaDeviceSynchronize() << cudaPeekAtLastError() << cudaMalloc(nullptr, 4)
               << cudaPeekAtLastError();
        std::thread([&] { answer << cudaGetLastError(); }).join();
        answer << cudaGetLastError() << cudaGetLastError();
        // A launch that works leaves an earlier error as it is.
        char* const where = device_memory();
        cudaSetDevice(-1);
        launch_store(1, 1, 0, nullptr, where, 1);
        answer << cudaGetLastError();
    });
    questions.add("the legacy stream while a blocking one is captured", [](Answer& answer) {
        const cudaStream_t blocking = make(cudaStreamCreate);
        char* const where = device_memory();
        must(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeRelaxed));
        launch_store(1, 1, 0, nullptr, where, 1);
        answer << cudaGetLastError() << cudaStreamEndCapture(blocking, unread);
    });
}

} // namespace differential
