#include "sums.hpp"

#include <latecu/latecu.hpp>

#include <cstdio>

int main() {
    const latecu::Context gpu;
    const latecu::Stream stream(gpu);
    const latecu::Module module(gpu, sums::image);
    const latecu::DeviceBuffer<int> out(stream, 1);
    stream.launch(module.kernel<weigh<int>>(), {}, out, int2{2, 3});
    int result[1] = {};
    latecu::copy(out, result);
    std::printf("%d\n", result[0]);
}
