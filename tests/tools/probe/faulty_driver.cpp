// A driver that misbehaves where FAULTY_WHERE says (load, init, attribute, context or unload), as FAULTY_HOW says.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#include <csignal>
#include <unistd.h>
#define EXPORT extern "C" [[gnu::visibility("default")]]
#endif

namespace {

bool setting_is(const char* name, std::string_view value) {
    const char* actual = std::getenv(name);
    return actual != nullptr && actual == value;
}

[[noreturn]] void hang() {
    for (;;)
        std::this_thread::sleep_for(std::chrono::seconds(1));
}

void misbehave(std::string_view where) {
    if (!setting_is("FAULTY_WHERE", where))
        return;
    const auto how = [](std::string_view value) { return setting_is("FAULTY_HOW", value); };
    if (how("crash")) {
#ifndef _WIN32
        std::signal(SIGSEGV, SIG_DFL); // A sanitizer would turn it into a report and an exit.
#endif
        int* volatile nowhere = nullptr;
        *nowhere = 0;
    }
    if (how("exit"))
        std::exit(0);
    if (how("hang"))
        hang();
    while (how("babble"))
        std::puts("{\"babble\":");
#ifndef _WIN32
    if (how("close-files")) {
        for (int file = 0; file < 64; ++file)
            close(file);
        hang();
    }
#endif
}

const struct Lifetime {
    Lifetime() { misbehave("load"); }
    ~Lifetime() { misbehave("unload"); }
} lifetime;

} // namespace

EXPORT int cuDriverGetVersion(int* version) {
    *version = 12040;
    return 0;
}

EXPORT int cuInit(unsigned) {
    misbehave("init");
    return 0;
}

EXPORT int cuDeviceGetCount(int* count) {
    *count = 1;
    return 0;
}

EXPORT int cuCtxCreate_v2(void**, unsigned, int) {
    misbehave("context");
    return 999;
}

/// Controls, quotes and broken UTF-8, then as much padding as fits and no terminator.
EXPORT int cuDeviceGetName(char* name, int size, int) {
    constexpr std::string_view start = "\"A\\\n\x1b[2J\xc2\x9b\xff\xc3\xa9";
    std::memset(name, 'x', static_cast<std::size_t>(size));
    std::memcpy(name, start.data(), start.size());
    return 0;
}

/// Succeeds, and writes nothing. The probe itself never asks for the warp size.
EXPORT int cuDeviceGetAttribute(int*, int attribute, int) {
    constexpr int warp_size = 10;
    if (attribute == warp_size)
        misbehave("attribute");
    return 0;
}
