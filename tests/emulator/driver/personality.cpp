// The emulated driver with no simulator: linked into the program, with the Personality's defaults.
#include "emulator/driver/device/devices.hpp"
#include "emulator/driver/dispatch/dispatch.hpp"
#include "tests/harness/test.hpp"

#include <thread>

using namespace latecu;
using namespace latecu::emulator;

namespace {

struct Plain final : Personality {
    int version() const override { return 13020; }
    void configure_device(Device& device) override { device.total_memory = 1 << 20; }
    AnyFunction export_address(Export) const override { return nullptr; }
};

constexpr const char* store_ptx = ".version 7.0\n.target sm_52\n.address_size 64\n"
                                  ".entry store(.param .u64 at) { .reg .b64 %at; ld.param.u64 %at, [at];\n"
                                  "st.volatile.u32 [%at], 1; }";

} // namespace

Personality& emulator::personality() {
    return singleton<Plain>();
}

#define OK(name, ...)                                                                                                  \
    REQUIRE_MESSAGE(EntryPoint<decltype(Model::name)>{Export::name}(__VA_ARGS__) == 0, std::string(last_refusal().text))

TEST_CASE("a kernel starts with nobody waiting for it") {
    sys::Context context = nullptr;
    sys::Module module = nullptr;
    sys::Function store = nullptr;
    void* flag = nullptr;
    OK(Init, 0);
    OK(CtxCreate_v2, &context, 0, 0);
    OK(ModuleLoadData, &module, store_ptx);
    OK(ModuleGetFunction, &store, module, "store");
    OK(MemAllocHost_v2, &flag, 4);
    auto& seen = *new (flag) std::atomic<int>(0);
    void* arguments[] = {&flag};
    OK(LaunchKernel, store, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
    for (const auto start = std::chrono::steady_clock::now();
         seen == 0 && std::chrono::steady_clock::now() - start < std::chrono::seconds(30);)
        std::this_thread::yield();
    CHECK(seen == 1);
    OK(CtxDestroy_v2, context);
}

// The page is made by reading the sources. This holds it to the table that they really fill.
TEST_CASE("the manual lists just those functions that are not modelled") {
    const std::string page = test::read_file(LATECU_NOT_MODELLED_PAGE);
    for (const Entry& entry : entries().first(sys::entry_count)) {
        const std::string name(entries()[static_cast<std::size_t>(entry.plain)].name);
        CHECK_MESSAGE((page.find('`' + name + '`') == page.npos) == (entry.implementation() != nullptr), name);
    }
}
