// The rules that all calls share, the controls and the environment.
#include "tests/emulator/driver/fixture.hpp"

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
    std::string why;
    for (const latecu::IgnoredVariable& ignored : latecu::probe().ignored_variables())
        why += ignored.name + '=' + ignored.value + ": " + ignored.reason;
    int count = 0;
    cu().DeviceGetCount(&count);
    std::printf("code %d, %d devices, %s.\n", code, count, why.c_str());
    CHECK(sim::active());
}

TEST_CASE("the environment sets the devices and fails a function" * simulator) {
    const auto start = [](const char* name, const char* value) {
        return test::run({test::own_path(), "--no-skip", "--test-case=report how*"}, {{name, value}}).out;
    };
    CHECK_CONTAINS(start("LATECU_SIM_DEVICES", "4"), "code 0, 4 devices");
    CHECK_CONTAINS(start("LATECU_SIM_DEVICES", " 4\r"), "code 0, 4 devices, .");
    CHECK_CONTAINS(start("LATECU_SIM_FAIL", "cuInit:802"), "code 802");
    CHECK_CONTAINS(start("LATECU_SIM_FAIL", "CUINIT : 802\r"), "code 802");
    CHECK_CONTAINS(start("LATECU_SIM_CHECK", "Races, INIT,"), "code 0, 1 devices, .");

    // What is not understood changes nothing, and the report names it.
    CHECK_CONTAINS(start("LATECU_SIM_DEVICES", "two"), "code 0, 1 devices, LATECU_SIM_DEVICES=two: a whole number");
    CHECK_CONTAINS(start("LATECU_SIM_FAIL", "cuInnit:802"), "code 0, 1 devices, LATECU_SIM_FAIL=cuInnit:802: ");
    CHECK_CONTAINS(start("LATECU_SIM_FAIL", "cuInnit:802"), "no function \"cuInnit\"");
    CHECK_CONTAINS(start("LATECU_SIM_CHECK", "init,race"),
                   "code 0, 1 devices, LATECU_SIM_CHECK=race: all, races, init, streams, leaks or none");
    CHECK_CONTAINS(start("LATECU_SIM_SEED", "-1"), "code 0, 1 devices, LATECU_SIM_SEED=-1: a whole number");
    CHECK_CONTAINS(start("LATECU_SIM_BUDGET", "1e6"), "code 0, 1 devices, LATECU_SIM_BUDGET=1e6: a whole number");
    CHECK_CONTAINS(start("LATECU_SIM_NVML", "temperature=90,heat=1"), "code 0, 1 devices, LATECU_SIM_NVML=heat=1: ");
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

SIM_TEST("one control fails every kind of allocation") {
    sim::fail_allocations({.after = 1});
    sys::Deviceptr address = allocate(1);
    std::size_t pitch = 0;
    void* host = nullptr;
    sys::Array array = nullptr;
    sys::MipmappedArray levels = nullptr;
    sys::MemGenericAllocationHandle physical = 0;
    const sys::Array3dDescriptor shape{2, 2, 0, sys::ad_format_float, 1, 0};
    const sys::MemAllocationProp properties{.type = sys::mem_allocation_type_pinned,
                                            .location = {sys::mem_location_type_device, {0}}};
    GIVES(out_of_memory, MemAlloc_v2(&address, 1));
    GIVES(out_of_memory, MemAllocPitch_v2(&address, &pitch, 1, 1, 4));
    GIVES(out_of_memory, MemAllocManaged(&address, 1, sys::mem_attach_global));
    GIVES(out_of_memory, MemAllocAsync_ptsz(&address, 1, stream));
    GIVES(out_of_memory, MemAllocFromPoolAsync(&address, 1, make<sys::MemoryPool>(cu().DeviceGetMemPool, 0), stream));
    GIVES(out_of_memory, MemAllocHost_v2(&host, 1));
    GIVES(out_of_memory, MemHostAlloc(&host, 1, 0));
    GIVES(out_of_memory, MemCreate(&physical, 2 << 20, &properties, 0));
    GIVES(out_of_memory, Array3DCreate_v2(&array, &shape));
    GIVES(out_of_memory, MipmappedArrayCreate(&levels, &shape, 1));
    OK(MemFree_v2(address));
    sim::clear_failures();
    OK(MemAlloc_v2(&address, 1));
}

SIM_TEST("only a program that was built for this version of the controls is given them") {
    const auto ask = [](const char* name) {
        sys::Uuid uuid{};
        std::memcpy(&uuid, name, sizeof uuid);
        const void* table = nullptr;
        cu().GetExportTable(&table, &uuid);
        return table;
    };
    CHECK(ask(sim::detail::controls_uuid) == &sim::detail::controls());
    CHECK(ask("latecu.sim.ctl.1") == nullptr);
    CHECK(ask("latecu.sim.ctl.9") == nullptr);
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
