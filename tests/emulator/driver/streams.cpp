// The order of work in streams, and when it runs.
#include "tests/emulator/driver/fixture.hpp"

#include <atomic>
#include <thread>

SIM_TEST("work runs only when its own stream is waited for") {
    const sys::Deviceptr mine = word(), theirs = word();
    const sys::Stream other = new_stream();
    OK(MemsetD32Async(theirs, 1, 1, other));
    OK(MemsetD32Async(mine, 1, 1, stream));
    CHECK(*as<int>(mine) == 0);
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(mine) == 1);
    CHECK(*as<int>(theirs) == 0);
    OK(StreamDestroy_v2(other));
    GIVES(invalid_handle, StreamQuery(other));
    OK(CtxSynchronize());
    CHECK(*as<int>(theirs) == 1);
}

SIM_TEST("waiting for an event runs what came before it and no more") {
    const sys::Deviceptr source = word(), copy = word();
    const sys::Stream other = new_stream();
    const auto event = make<sys::Event>(cu().EventCreate, 0);
    OK(MemsetD32Async(source, 1, 1, other));
    OK(EventRecord(event, other));
    OK(MemsetD32Async(source, 2, 1, other));
    OK(StreamWaitEvent(stream, event, 0));
    OK(MemcpyDtoDAsync_v2(copy, source, 4, stream));
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(copy) == 1);
}

SIM_TEST("the legacy stream waits for blocking streams only") {
    const sys::Deviceptr blocking = word(), per_thread = word(), free = word();
    OK(MemsetD32Async(blocking, 1, 1, new_stream(0)));
    OK(MemsetD32Async_ptsz(per_thread, 1, 1, nullptr));
    OK(MemsetD32Async(free, 1, 1, stream));
    OK(StreamSynchronize(sys::stream_per_thread()));
    CHECK(*as<int>(per_thread) == 1);
    CHECK(*as<int>(blocking) == 0);
    int seen = 0;
    OK(MemcpyDtoH_v2(&seen, blocking, 4));
    CHECK(seen == 1);
    CHECK(*as<int>(free) == 0);
}

SIM_TEST("polling makes progress, and does not wait for a callback that blocks") {
    static std::atomic<bool> released;
    released = false;
    OK(LaunchHostFunc(
        stream,
        [](void*) {
            while (!released)
                std::this_thread::yield();
        },
        nullptr));
    for (int i = 0; i < 10; ++i)
        GIVES(not_ready, StreamQuery(stream));
    released = true;
    while (cu().StreamQuery(stream) == sys::error_not_ready) {
    }
    OK(StreamQuery(stream));
}

SIM_TEST("work that nobody waits for runs when patience ends") {
    std::atomic<bool> ran = false;
    OK(LaunchHostFunc(
        stream, [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &ran));
    CHECK_FALSE(ran);
    sim::set_patience(0);
    while (!ran)
        std::this_thread::yield();
}

SIM_TEST("a callback runs on another thread, may not call the driver, and hears of a fault") {
    struct Seen {
        std::thread::id thread;
        sys::Result status, call;
    } seen{};
    const auto callback = [](sys::Stream, sys::Result status, void* out) {
        *static_cast<Seen*>(out) = {std::this_thread::get_id(), status, cu().CtxSynchronize()};
    };
    OK(StreamAddCallback(stream, callback, &seen, 0));
    OK(StreamSynchronize(stream));
    CHECK(seen.thread != std::this_thread::get_id());
    CHECK(seen.status == sys::success);
    CHECK(seen.call == sys::error_not_permitted);

    REQUIRE(launch(kernel("", "trap;")) == sys::success);
    OK(StreamAddCallback(stream, callback, &seen, 0));
    GIVES(launch_failed, StreamSynchronize(stream));
    CHECK(seen.status == sys::error_launch_failed);
}

SIM_TEST("elapsed time needs two timed events that have happened") {
    const auto start = make<sys::Event>(cu().EventCreate, 0), end = make<sys::Event>(cu().EventCreate, 0);
    const auto untimed = make<sys::Event>(cu().EventCreate, sys::event_disable_timing);
    float milliseconds = 0;
    GIVES(invalid_handle, EventElapsedTime(&milliseconds, start, end));
    for (const sys::Event event : {start, untimed, end})
        OK(EventRecord(event, stream));
    GIVES(not_ready, EventElapsedTime(&milliseconds, start, end));
    OK(EventSynchronize(end));
    GIVES(invalid_handle, EventElapsedTime(&milliseconds, start, untimed));
    OK(EventElapsedTime(&milliseconds, start, end));
    CHECK(milliseconds > 0);
}

SIM_TEST("a wait for a value is ended by another stream, or by the host") {
    const sys::Deviceptr flag = word(), result = word();
    OK(StreamWaitValue32(stream, flag, 5, sys::stream_wait_value_geq));
    OK(MemcpyDtoDAsync_v2(result, flag, 4, stream));
    OK(StreamWriteValue32(new_stream(), flag, 6, 0));
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(result) == 6);

    sys::StreamBatchMemOpParams batch[2]{};
    batch[0].waitValue = {sys::stream_mem_op_wait_value_32, flag, {9}, sys::stream_wait_value_eq};
    batch[1].writeValue = {sys::stream_mem_op_write_value_32, result, {7}};
    OK(StreamBatchMemOp(stream, 2, batch, 0));
    GIVES(not_ready, StreamQuery(stream));
    *as<std::atomic<int>>(flag) = 9;
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(result) == 7);
    GIVES(invalid_value, StreamWriteValue64(stream, flag, 1, 0));
}

SIM_TEST("threads share a stream, and wait and poll at once") {
    const sys::Function counter = kernel(".param .u64 count", "ld.param.u64 %d0, [count]; red.add.u32 [%d0], 1;");
    const sys::Deviceptr count = word();
    sim::set_patience(0);
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i) {
        threads.emplace_back([&, i] {
            cu().CtxSetCurrent(context);
            for (int round = 0; round < 100; ++round) {
                sys::Deviceptr scratch = 0;
                cu().MemAllocAsync(&scratch, 64, stream);
                launch(counter, count);
                cu().MemsetD8Async(scratch, 0, 64, stream);
                cu().MemFreeAsync(scratch, stream);
                (i % 2 ? cu().StreamQuery : cu().StreamSynchronize)(stream);
            }
        });
    }
    for (std::thread& thread : threads)
        thread.join();
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(count) == 400);
}

TEST_CASE_FIXTURE(Gpu, "a thread's own stream ends with the thread, and its work still runs" * simulator_12) {
    const sys::Deviceptr flag = word();
    unsigned long long id = 0;
    std::thread([&] {
        OK(CtxSetCurrent(context));
        OK(MemsetD32Async(flag, 1, 1, sys::stream_per_thread()));
        OK(StreamGetId(sys::stream_per_thread(), &id));
        GIVES(not_ready, StreamQuery(as<CUstream_st>(id))); // Here a stream's number is its handle.
    }).join();
    unsigned flags = 0;
    GIVES(invalid_handle, StreamGetFlags(as<CUstream_st>(id), &flags));
    OK(CtxSynchronize());
    CHECK(*as<int>(flag) == 1);
}

const test::Needs context_events{"cuCtxRecordEvent", [] { return cu().has("cuCtxRecordEvent"); }};

SIM_TEST("an event recorded on a context follows all its streams" * context_events) {
    const sys::Deviceptr first = word(), second = word();
    const auto event = make<sys::Event>(cu().EventCreate, 0);
    OK(MemsetD32Async(first, 1, 1, stream));
    OK(MemsetD32Async(second, 2, 1, new_stream()));
    OK(CtxRecordEvent(context, event));
    CHECK(*as<int>(first) == 0);
    OK(EventSynchronize(event));
    CHECK(*as<int>(first) + *as<int>(second) == 3);
}

DRIVER_TEST("asking about an event spoils the thread's capture") {
    const auto event = make<sys::Event>(cu().EventCreate, 0);
    OK(EventRecord(event, new_stream()));
    OK(StreamBeginCapture_v2(stream, sys::stream_capture_mode_thread_local));
    GIVES(stream_capture_unsupported, EventQuery(event));
    sys::Graph graph = nullptr;
    GIVES(stream_capture_invalidated, StreamEndCapture(stream, &graph));
}
