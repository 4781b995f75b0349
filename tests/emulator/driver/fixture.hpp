// These tests call the table directly, so that they see the driver and not the wrappers. Those marked
// DRIVER_TEST also pass on a real GPU.
#pragma once

#include "tests/harness/test.hpp"

#include <latecu/sim.hpp>

#include <string>

namespace sim = latecu::sim;
namespace sys = latecu::sys;

inline const latecu::Driver& cu() {
    return latecu::driver();
}

#define OK(...) REQUIRE(static_cast<int>(cu().__VA_ARGS__) == 0)
#define GIVES(code, ...) CHECK(static_cast<int>(cu().__VA_ARGS__) == static_cast<int>(sys::error_##code))

inline const test::Needs simulator{"the simulator", sim::active};
inline const test::Needs simulator_12{"the simulator at 12.0 or later",
                                      [] { return sim::active() && cu().version() >= 12000; }};

/// Makes a call whose first parameter is its output, and returns that.
template <class T, class Function, class... Args>
T make(Function function, Args... args) {
    T made{};
    const sys::Result result = function(&made, args...);
    REQUIRE_MESSAGE(result == sys::success, (sim::active() ? sim::explanation() : ""));
    return made;
}

template <class T>
T* as(sys::Deviceptr address) {
    return reinterpret_cast<T*>(address);
}

/// Two simulated devices, or a real one. A context on the first is current, and takes what is in it with it.
struct Gpu {
    Gpu() {
        OK(Init(0));
        if (sim::active()) {
            sim::set_device_count(2);
            sim::set_patience(3'600'000); // Nothing runs unasked, however slow the machine is.
        }
        context = make<sys::Context>(cu().CtxCreate_v2, 0, 0);
        stream = new_stream();
    }

    ~Gpu() {
        if (!sim::active()) {
            cu().CtxDestroy_v2(context); // After a fault it fails.
            return;
        }
        sim::clear_failures();
        sim::clear_fault();
        CHECK(cu().CtxDestroy_v2(context) == sys::success);
        CHECK(sim::leaks().empty());
    }

    static sys::Stream new_stream(unsigned flags = sys::stream_non_blocking) {
        return make<sys::Stream>(cu().StreamCreate, flags);
    }

    static sys::Deviceptr allocate(std::size_t bytes) { return make<sys::Deviceptr>(cu().MemAlloc_v2, bytes); }

    /// A word of zero that the test can look at without waiting for anything.
    static sys::Deviceptr word() {
        const sys::Deviceptr address = allocate(4);
        *as<int>(address) = 0;
        return address;
    }

    static std::string ptx(const std::string& text) { return ".version 7.0\n.target sm_52\n.address_size 64\n" + text; }

    static sys::Module load(const std::string& text) {
        return make<sys::Module>(cu().ModuleLoadData, ptx(text).c_str());
    }

    static sys::Function function(sys::Module module, const char* name) {
        return make<sys::Function>(cu().ModuleGetFunction, module, name);
    }

    /// Launches one thread.
    template <class... Args>
    sys::Result launch(sys::Function kernel, Args... args) const {
        void* list[] = {&args..., nullptr};
        return cu().LaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, list, nullptr);
    }

    /// A kernel that appends a decimal digit to a word, and so shows in which order things ran.
    static sys::Function append_digit() {
        return kernel(".param .u64 number, .param .u32 digit", R"(
            ld.param.u64 %d0, [number];
            ld.param.u32 %r0, [digit];
            ld.u32 %r1, [%d0];
            mad.lo.u32 %r1, %r1, 10, %r0;
            st.u32 [%d0], %r1;)");
    }

    /// The text of a kernel "k", which has the registers %p, %r, %d and %f, and follows some declarations.
    static std::string kernel_text(const std::string& parameters, const std::string& body,
                                   const std::string& before = "") {
        return before + "\n.visible .entry k(" + parameters +
               ") {\n.reg .pred %p<4>; .reg .b32 %r<8>; .reg .b64 %d<8>; .reg .f32 %f<8>;\n" + body + "\nret; }\n";
    }

    static sys::Function kernel(const std::string& parameters, const std::string& body,
                                const std::string& before = "") {
        return function(load(kernel_text(parameters, body, before)), "k");
    }

    /// Launches a row of blocks, and gives what waiting for them does.
    template <class... Args>
    int run(sys::Function which, unsigned blocks, unsigned threads, Args... args) const {
        void* list[] = {&args..., nullptr};
        OK(LaunchKernel(which, blocks, 1, 1, threads, 1, 1, 0, stream, list, nullptr));
        return cu().StreamSynchronize(stream);
    }

    template <class T = int>
    static T read(sys::Deviceptr address) {
        return make<T>(cu().MemcpyDtoH_v2, address, sizeof(T));
    }

    sys::Context context = nullptr;
    sys::Stream stream = nullptr;
};

#define SIM_TEST(...) TEST_CASE_FIXTURE(Gpu, __VA_ARGS__* simulator)
#define DRIVER_TEST(...) TEST_CASE_FIXTURE(Gpu, __VA_ARGS__)
