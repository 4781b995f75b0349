// What the tests of the CPU device share.
#pragma once

#include "kernels_ptx.h"

#include <latecu/latecu.hpp>

#include <atomic>
#include <chrono>
#include <thread>

namespace test {

/// kernels.ptx, and a stream to run it in.
struct Kernels {
    latecu::Context cpu;
    latecu::Stream stream{cpu};
    latecu::Module module{cpu, kernels_ptx};
    latecu::Kernel<unsigned*> count = module.kernel<unsigned*>("count");
    latecu::Kernel<unsigned*, unsigned> meet = module.kernel<unsigned*, unsigned>("meet");
};

/// Polls a condition, without calling the driver. False after a minute.
template <class Condition>
bool eventually(const Condition& holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!holds() && std::chrono::steady_clock::now() < deadline)
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    return holds();
}

inline std::atomic<unsigned>& as_atomic(unsigned& word) {
    return reinterpret_cast<std::atomic<unsigned>&>(word);
}

} // namespace test
