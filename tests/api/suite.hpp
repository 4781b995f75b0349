// What the suite's tests share. Every test runs unchanged on the simulator, on the CPU device and on a real GPU.
#pragma once

#include "tests/harness/test.hpp"

#include <latecu/latecu.hpp>

#include <cstdint>
#include <numeric>
#include <vector>

using namespace latecu;

namespace test {

extern const Needs simulator;
extern const Needs real_gpu;
extern const Needs any_gpu; ///< Real or simulated.
extern const Needs two_devices;

template <Feature feature>
inline const Needs supported{name(feature), [] { return Device().supports(feature); }};

/// Checks after a test that it left the context stack empty, the error handler unused and (on the simulator) no leak.
class Clean {
public:
    Clean();
    Clean(const Clean&) = delete;
    Clean& operator=(const Clean&) = delete;
    ~Clean();

    /// Takes the messages that the error handler has had, for a test that expects some.
    static std::vector<std::string> take_reports();
};

/// The usual fixture: the primary context, and a stream in it.
struct Gpu : Clean {
    Context gpu;
    Stream stream{gpu};
};

/// Holds a stream's later work back until open(), so that a test can look at it unfinished.
class Gate {
public:
    explicit Gate(StreamRef stream);
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate();

    void open();

private:
    struct State;
    State* state_;
};

/// Delays a stream's later work by a few milliseconds, so that a missing wait shows on a GPU too.
void delay(StreamRef stream);

/// ptx/basic.ptx.
Module basic_kernels(ContextRef context);

/// The one of those that most tests launch: out[i] = in[i] * factor, for i below a count.
using ScaleKernel = Kernel<const int*, int*, int, std::size_t>;
ScaleKernel scale_kernel(ContextRef context);

/// first, first + 1, ...
template <class T = int>
std::vector<T> iota(std::size_t count, T first = 0) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

/// The elements of any memory, by a blocking copy.
template <class Memory>
auto download(const Memory& memory) {
    std::vector<std::remove_const_t<typename Memory::element_type>> values(memory.size());
    latecu::copy(memory, values);
    return values;
}

/// The code of the Error that `action` throws, or success.
template <class Action>
sys::Result code_of(Action&& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.code();
    }
    return sys::success;
}

} // namespace test

#define GPU_TEST(...) TEST_CASE_FIXTURE(GpuFixture, __VA_ARGS__)
#define CLEAN_TEST(...) TEST_CASE_FIXTURE(CleanFixture, __VA_ARGS__)
using GpuFixture = test::Gpu;
using CleanFixture = test::Clean;
