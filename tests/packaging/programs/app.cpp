// A C++ user of latecu: doubles four numbers with an embedded kernel, or says why it cannot.
#include "twice_ptx.h"

#include <latecu/latecu.hpp>

#include <cstdio>

int main() try {
    if (const auto& cuda = latecu::probe(); !cuda) {
        std::printf("no GPU: %s\n", name(cuda.status()));
        return 0;
    }
    std::vector<int> numbers{1, 2, 3, 4};
    const latecu::Context gpu;
    const latecu::Stream stream(gpu);
    const latecu::Module module(gpu, twice_ptx);
    latecu::DeviceBuffer<int> buffer(stream, numbers);
    stream.launch(module.kernel<int*>("twice"), {.grid = {1}, .block = {4}}, buffer);
    stream.copy(buffer, numbers);
    std::printf("%d %d %d %d\n", numbers[0], numbers[1], numbers[2], numbers[3]);
} catch (const latecu::Error& error) {
    std::puts(error.what());
    return 1;
}
