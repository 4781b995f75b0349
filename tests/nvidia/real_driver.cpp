// Compares the table with one of NVIDIA's drivers, which LATECU_DRIVER names. They load without a GPU.
#include "tests/harness/test.hpp"

#include <latecu/driver.hpp>

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <set>

namespace {

namespace sys = latecu::sys;

struct Entry {
    const char* name;
    int since;
    std::size_t offset;
};

#define LATECU_ENTRY(name, since, ...) {"cu" #name, since, offsetof(sys::Table, name)},
constexpr Entry entries[] = {
#include "support/generated/entries.inc"
};

void* address_in_table(const Entry& entry) {
    const sys::Table& table = latecu::driver();
    void* address = nullptr;
    std::memcpy(&address, reinterpret_cast<const char*>(&table) + entry.offset, sizeof address);
    return address;
}

} // namespace

TEST_CASE("every entry is the driver's export of that name, or reports itself missing") {
    const latecu::Driver& driver = latecu::driver();
    const char* path = std::getenv("LATECU_DRIVER");
    REQUIRE(path != nullptr);
    REQUIRE(driver.version() >= 12090);
    void* library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    REQUIRE(library != nullptr);

    std::set<std::string> missing_though_old_enough;
    for (const Entry& entry : entries) {
        INFO(std::string(entry.name));
        void* exported = dlsym(library, entry.name);
        CHECK(driver.has(entry.name) == (exported != nullptr));
        if (exported) {
            CHECK(address_in_table(entry) == exported);
            continue;
        }
        // What stands in for a missing function reads no arguments.
        CHECK(reinterpret_cast<sys::Result (*)()>(address_in_table(entry))() == sys::error_not_supported);
        if (entry.since <= driver.version())
            missing_though_old_enough.insert(entry.name);
    }

    // Four are for Windows. Neither driver has the fifth, and NVIDIA dates the last 12.9 but first declared it in
    // 13.0. Any other name here would be misspelled or misdated in the registry.
    for (const char* name : {"cuD3D11GetDevice", "cuD3D11GetDevices", "cuGraphicsD3D11RegisterResource",
                             "cuWGLGetDevice", "cuEventCreateFromEGLSync", "cuGreenCtxGetId"})
        missing_though_old_enough.erase(name);
    for (const std::string& name : missing_though_old_enough)
        FAIL_CHECK(name << " should be in a driver for CUDA " << driver.version());
}

TEST_CASE("the driver gives every error the name that the registry has") {
#define LATECU_ERROR(enumerator, code, name, text) {sys::enumerator, name},
    const std::map<sys::Result, std::string> errors{
#include "support/generated/errors.inc"
    };
    for (const auto& error : errors) {
        const char* name = nullptr;
        if (latecu::driver().GetErrorName(error.first, &name) == sys::success)
            CHECK(name == error.second);
        else
            CHECK_MESSAGE(latecu::driver().version() < sys::version, error.second);
    }
}
