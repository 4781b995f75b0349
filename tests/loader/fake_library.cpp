// The purpose-built libraries: a driver with next to no functions, and a helper that can play its JIT compiler.
// FAKE_DRIVER and FAKE_HELPER choose between them, and FAKE_NEEDY makes the driver depend on the helper.
#include "tests/loader/fake.hpp"

#include <cstdio>

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#include <dlfcn.h>
#define EXPORT extern "C" [[gnu::visibility("default")]]

/// A program that exports this is called from the library's constructor.
extern "C" [[gnu::weak]] void fake_is_loading();
#endif

namespace {

// Volatile, or the compiler would fold the defaults into the code.
volatile constinit MarkedFake marked;
volatile Fake& fake = marked.settings;

const char* tag() {
    return const_cast<const char*>(fake.tag);
}

void event(const char* what, const char* more = "") {
    std::printf("event=%s %s%s\n", tag(), what, more);
    std::fflush(stdout);
}

const struct Lifetime {
    Lifetime() {
        event("loaded");
#ifndef _WIN32
        if (fake_is_loading)
            fake_is_loading();
#endif
    }
    ~Lifetime() { event("unloaded"); }
} lifetime;

} // namespace

#ifdef FAKE_HELPER

EXPORT const char* helper_tag() {
    return tag();
}

/// Once loaded globally, this makes the process look as if it ran under AddressSanitizer.
EXPORT void __asan_init() {}

#endif
#ifdef FAKE_NEEDY

extern "C" const char* helper_tag();

EXPORT const char* ask_helper() {
    return helper_tag();
}

#endif
#ifdef FAKE_DRIVER

EXPORT int cuDriverGetVersion(int* version) {
    if (fake.version != 0)
        *version = fake.version;
    return fake.version_result;
}

EXPORT int cuInit(unsigned) {
    static int calls = 0;
    event("init");
    return calls++ < fake.init_failures ? fake.init_result : 0;
}

EXPORT int cuDeviceGetCount(int* count) {
    event("count");
    *count = fake.device_count;
    return fake.count_result;
}

EXPORT int cuDeviceGetAttribute(int* value, int attribute, int device) {
    constexpr int major = 75, minor = 76, not_supported = 801;
    if ((attribute != major && attribute != minor) || device > 1)
        return not_supported;
    *value = attribute == major ? fake.architectures[device] / 10 : fake.architectures[device] % 10;
    return 0;
}

/// An older variant alone, which must not be bound as cuCtxCreate_v4.
EXPORT int cuCtxCreate_v2(void**, unsigned, int) {
    return 0;
}

#ifndef _WIN32
/// Finds its compiler by bare name, as the real driver does.
EXPORT int cuModuleLoadData(void**, const void*) {
    void* compiler = dlopen("libnvidia-ptxjitcompiler.so.1", RTLD_NOW);
    event("compiles with ", compiler ? reinterpret_cast<const char* (*)()>(dlsym(compiler, "helper_tag"))() : "none");
    return 0;
}
#endif

#endif
