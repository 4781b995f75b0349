// A plugin with a CPU device of its own, which it leaves with memory allocated and a kernel that never ends.
#include "fixture.hpp"

using namespace latecu;

extern "C" [[gnu::visibility("default")]] unsigned count_and_abandon() {
    const test::Kernels kernels;
    std::vector<unsigned> words(1 << 20, 6);
    DeviceBuffer<unsigned> buffer(kernels.stream, words);
    kernels.stream.launch(kernels.count, cover(words.size()), buffer);
    kernels.stream.enqueue([] {});
    kernels.stream.copy(buffer, words);

    const std::string text(std::begin(kernels_ptx), std::end(kernels_ptx));
    sys::Context context = nullptr;
    sys::Module module = nullptr;
    sys::Function meet = nullptr;
    sys::Deviceptr present = 0;
    unsigned never = 100;
    void* arguments[] = {&present, &never};
    const Driver& cu = driver();
    const bool failed = cu.CtxCreate_v2(&context, 0, 0) || cu.ModuleLoadData(&module, text.c_str()) ||
                        cu.ModuleGetFunction(&meet, module, "meet") || cu.MemAlloc_v2(&present, 8 << 20) ||
                        cu.MemsetD32_v2(present, 0, 1) ||
                        cu.LaunchKernel(meet, 4, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) ||
                        cu.CtxPopCurrent_v2(nullptr);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return failed ? 0 : words.back();
}

/// The wrappers would wait for it themselves, so it goes through the table.
extern "C" [[gnu::visibility("default")]] void start_long_callback(std::atomic<int>* steps) {
    const Context cpu;
    const ContextScope scope(cpu);
    const auto callback = [](void* given) {
        ++*static_cast<std::atomic<int>*>(given);
        std::this_thread::sleep_for(std::chrono::milliseconds(1300));
        ++*static_cast<std::atomic<int>*>(given);
    };
    driver().LaunchHostFunc(nullptr, callback, steps);
}
