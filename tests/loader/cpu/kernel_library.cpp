// A static library with a kernel of its own, which the program that links it knows nothing of.
#include "for_ampere.hpp"

#include <latecu/latecu.hpp>

int run_kernel() {
    const latecu::Context gpu;
    const latecu::Stream stream(gpu);
    const latecu::Module module(gpu, for_ampere::image);
    const latecu::DeviceBuffer<int> answer(stream, 1);
    stream.launch(module.kernel<int*>("answer"), {}, answer);
    int result[1] = {};
    latecu::copy(answer, result);
    return result[0];
}
