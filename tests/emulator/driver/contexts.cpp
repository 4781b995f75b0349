// Contexts, primary contexts and peer access.
#include "tests/emulator/driver/fixture.hpp"

#include <thread>

SIM_TEST("each thread has its own stack of contexts") {
    const auto other = make<sys::Context>(cu().CtxCreate_v2, 0, 1);
    CHECK(make<sys::Device>(cu().CtxGetDevice) == 1);
    std::thread([] {
        sys::Deviceptr address = 0;
        GIVES(invalid_context, MemAlloc_v2(&address, 1));
    }).join();
    CHECK_ERROR("has a context", sim::set_device_count(1));
    OK(CtxDestroy_v2(other));
    CHECK(make<sys::Context>(cu().CtxGetCurrent) == context);
    GIVES(invalid_context, CtxPushCurrent_v2(other));
}

SIM_TEST("a primary context is counted, and its last release frees what is in it") {
    const auto primary = make<sys::Context>(cu().DevicePrimaryCtxRetain, 1);
    CHECK(make<sys::Context>(cu().DevicePrimaryCtxRetain, 1) == primary);
    CHECK(sim::primary_context_holds(1) == 2);
    OK(CtxPushCurrent_v2(primary));
    const sys::Stream inside = new_stream();
    OK(DevicePrimaryCtxRelease_v2(1));
    OK(StreamQuery(inside));
    OK(DevicePrimaryCtxRelease_v2(1));
    GIVES(invalid_handle, StreamQuery(inside));
    GIVES(context_is_destroyed, CtxSynchronize());
    GIVES(invalid_context, DevicePrimaryCtxRelease_v2(1));
    OK(CtxPopCurrent_v2(nullptr));
}

SIM_TEST("a kernel reaches another device's memory only as a peer") {
    const auto other = make<sys::Context>(cu().CtxCreate_v2, 0, 1);
    const sys::Deviceptr remote = word();
    OK(CtxPopCurrent_v2(nullptr));
    const sys::Function append = append_digit();
    REQUIRE(launch(append, remote, 1) == sys::success);
    GIVES(illegal_address, StreamSynchronize(stream));
    sim::clear_fault();

    sim::set_peer_access(false);
    GIVES(peer_access_unsupported, CtxEnablePeerAccess(other, 0));
    sim::set_peer_access(true);
    OK(CtxEnablePeerAccess(other, 0));
    GIVES(peer_access_already_enabled, CtxEnablePeerAccess(other, 0));
    REQUIRE(launch(append, remote, 2) == sys::success);
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(remote) == 2);
    OK(CtxDestroy_v2(other));
}

DRIVER_TEST("a primary context that is current but released still has a device and flags") {
    const auto primary = make<sys::Context>(cu().DevicePrimaryCtxRetain, 0);
    OK(CtxPushCurrent_v2(primary));
    OK(DevicePrimaryCtxRelease_v2(0));
    sys::Device device = -1;
    unsigned value = 0;
    OK(CtxGetDevice(&device));
    CHECK(device == 0);
    OK(CtxGetFlags(&value));
    GIVES(invalid_context, CtxGetApiVersion(primary, &value));
    GIVES(context_is_destroyed, CtxGetApiVersion(nullptr, &value));
    GIVES(context_is_destroyed, CtxSynchronize());
    OK(CtxPopCurrent_v2(nullptr));
}

TEST_CASE_FIXTURE(Gpu, "a primary context has another number after a reset" * simulator_12) {
    const auto number = [] {
        unsigned long long id = 0;
        OK(CtxGetId(make<sys::Context>(cu().DevicePrimaryCtxRetain, 1), &id));
        return id;
    };
    const auto first = number();
    OK(DevicePrimaryCtxReset_v2(1));
    CHECK(number() != first);
    OK(DevicePrimaryCtxReset(1));
    CHECK(sim::primary_context_holds(1) == 1);
    OK(DevicePrimaryCtxRelease_v2(1));
}
