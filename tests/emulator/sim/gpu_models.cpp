// LATECU_SIM_GPU, which makes the simulator another GPU.
#include "tests/emulator/driver/fixture.hpp"

#include <latecu/probe.hpp>

// The child process of the next test.
TEST_CASE_FIXTURE(Gpu, "describe the simulated GPU" * doctest::skip()) {
    const sys::Function empty = kernel("", "");
    const auto blocks = [&](int threads, std::size_t shared_bytes) {
        return make<int>(cu().OccupancyMaxActiveBlocksPerMultiprocessor, empty, threads, shared_bytes);
    };
    int shared_kib = 0, newest_target = 0;
    while (cu().FuncSetAttribute(empty, sys::func_attribute_max_dynamic_shared_size_bytes, (shared_kib + 1) << 10) == 0)
        ++shared_kib;
    for (const int target : {75, 80, 86, 87, 89, 90, 100}) {
        const std::string text = ".version 7.4\n.target sm_" + std::to_string(target) + "\n.entry k() { ret; }";
        if (sys::Module module = nullptr; cu().ModuleLoadData(&module, text.c_str()) == sys::success)
            newest_target = target;
    }
    char name[64];
    OK(DeviceGetName(name, sizeof name, 1));
    std::printf("%s: sm_%d, %d KiB, blocks %d %d %d, %zu ignored.\n", name, newest_target, shared_kib, blocks(32, 0),
                blocks(512, 0), blocks(32, 32 << 10), latecu::probe().ignored_variables().size());
}

TEST_CASE("the simulator takes the limits of another GPU" * simulator) {
    const auto as = [](const char* gpu) {
        return test::run({test::own_path(), "--no-skip", "--test-case=describe the simulated GPU"},
                         {{"LATECU_SIM_GPU", gpu}})
            .out;
    };
    CHECK_CONTAINS(as("sm_75"), "latecu simulated Tesla T4: sm_75, 64 KiB, blocks 16 2 2, 0 ignored");
    CHECK_CONTAINS(as("80"), "A100: sm_80, 163 KiB, blocks 32 4 4, 0 ignored");
    CHECK_CONTAINS(as("8.6"), "3090: sm_86, 99 KiB, blocks 16 3 3, 0 ignored");
    CHECK_CONTAINS(as(" SM_87\r"), "Orin: sm_87, 163 KiB, blocks 16 3 4, 0 ignored");
    CHECK_CONTAINS(as("sm_89"), "4090: sm_89, 99 KiB, blocks 24 3 3, 0 ignored");
    CHECK_CONTAINS(as("9.0"), "H100: sm_90, 227 KiB, blocks 32 4 6, 0 ignored");
    CHECK_CONTAINS(as("sm_70"), "latecu simulated GPU: sm_90, 227 KiB, blocks 32 4 6, 1 ignored");
}
