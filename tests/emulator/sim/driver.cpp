// The gate, the controls, devices and contexts.
#include "fixture.hpp"

#include <latecu/probe.hpp>

#include <thread>

SIM_TEST("a level has the exports of its version and no later ones") {
    CHECK(cu().has("cuMemAllocAsync"));
    CHECK(cu().has("cuLibraryLoadData") == (cu().version() >= 12000));
    CHECK(cu().has("cuCtxCreate_v4") == (cu().version() >= 13020));
    int value = 0;
    CHECK((cu().DeviceGetAttribute(&value, sys::device_attribute_cluster_launch, 0) == sys::success) ==
          (cu().version() >= 12000));
}

SIM_TEST("what is not modelled gives 801 and says so") {
    sys::IpcMemHandle handle{};
    GIVES(not_supported, IpcGetMemHandle(&handle, word()));
    CHECK_CONTAINS(sim::explanation(), "cuIpcGetMemHandle is not modelled");
}

SIM_TEST("cuGetProcAddress gives the variant for a version") {
    void* address = nullptr;
    OK(GetProcAddress("cuMemAlloc", &address, 11040, 0));
    CHECK(address == reinterpret_cast<void*>(cu().MemAlloc_v2));
    OK(GetProcAddress("cuStreamQuery", &address, 11040, sys::get_proc_address_per_thread_default_stream));
    CHECK(address == reinterpret_cast<void*>(cu().StreamQuery_ptsz));
    GIVES(not_found, GetProcAddress("cuMemAllocAsync", &address, 11000, 0));
}

TEST_CASE("nothing works before cuInit, which needs a device" * simulator) {
    if (!test::isolated())
        return;
    int count = 0;
    GIVES(not_initialized, DeviceGetCount(&count));
    CHECK(std::string(make<const char*>([](const char** name) {
              return cu().GetErrorName(sys::error_not_ready, name);
          })) == "CUDA_ERROR_NOT_READY");
    sim::set_device_count(0);
    GIVES(no_device, Init(0));
    sim::set_device_count(3);
    sim::set_device_name(2, "Third");
    REQUIRE(latecu::probe().devices().size() == 3);
    CHECK(latecu::probe().devices()[2].name == "Third");
}

// The child process of the next test.
TEST_CASE("report how the driver started" * doctest::skip()) {
    const int code = cu().Init(0);
    const std::string why = sim::explanation();
    int count = 0;
    cu().DeviceGetCount(&count);
    std::printf("code %d, %d devices, %s\n", code, count, why.c_str());
    CHECK(sim::active());
}

TEST_CASE("the environment sets the devices and fails a function" * simulator) {
    const auto start = [](const char* name, const char* value) {
        return test::run({test::own_path(), "--no-skip", "--test-case=report how*"}, {{name, value}}).out;
    };
    CHECK_CONTAINS(start("LATECU_SIM_DEVICES", "4"), "code 0, 4 devices");
    CHECK_CONTAINS(start("LATECU_SIM_DEVICES", "two"), "code 1, 0 devices, LATECU_SIM_DEVICES=two: a whole number");
    CHECK_CONTAINS(start("LATECU_SIM_FAIL", "cuInit:802"), "code 802");
    CHECK_CONTAINS(start("LATECU_SIM_FAIL", "cuInnit:802"), "no function \"cuInnit\"");
}

SIM_TEST("a named function fails in all its variants, for the calls asked") {
    sim::fail("cuMemAlloc", sys::error_out_of_memory, {.after = 1, .times = 2});
    sys::Deviceptr address = 0;
    OK(MemAlloc_v2(&address, 1));
    GIVES(out_of_memory, MemAlloc_v2(&address, 1));
    OK(MemAllocManaged(&address, 1, sys::mem_attach_global));
    GIVES(out_of_memory, MemAlloc_v2(&address, 1));
    OK(MemAlloc_v2(&address, 1));
    CHECK(sim::last_failed() == "cuMemAlloc_v2");
    CHECK_ERROR("no function \"cuMalloc\"", sim::fail("cuMalloc", sys::error_unknown));
}

SIM_TEST("the nth call fails, and calls are counted but controls are not") {
    const auto all = sim::call_count(), queries = sim::call_count("cuStreamQuery");
    sim::fail_call(3, sys::error_unknown);
    OK(StreamQuery(stream));
    OK(CtxSynchronize());
    CHECK(sim::last_failed().empty());
    GIVES(unknown, StreamQuery(stream));
    OK(StreamQuery_ptsz(stream));
    CHECK(sim::call_count() == all + 4);
    CHECK(sim::call_count("cuStreamQuery") == queries + 3);
}

SIM_TEST("leaks are listed, and a free that is made to fail still frees") {
    const auto before = sim::leaks();
    const sys::Deviceptr address = allocate(100);
    CHECK(sim::leaks().back() == sim::Leak{"cuMemAlloc_v2", address, 100});
    sim::fail("cuMemFree", sys::error_unknown);
    GIVES(unknown, MemFree_v2(address));
    CHECK(sim::leaks() == before);
}

SIM_TEST("a fault sticks, drops queued work, and can be cleared") {
    const sys::Deviceptr flag = word();
    OK(MemsetD32Async(flag, 1, 1, stream));
    sim::fault();
    sys::Deviceptr address = 0;
    GIVES(illegal_address, MemAlloc_v2(&address, 1));
    GIVES(illegal_address, StreamSynchronize(stream));
    sim::clear_fault();
    OK(StreamSynchronize(stream));
    CHECK(*as<int>(flag) == 0);
}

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
