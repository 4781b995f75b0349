// The runtime's start, its contexts, resets and faults. Each of these questions has a process to itself.
#include "kernels.hpp"
#include "trials.hpp"

#include <latecu/driver.hpp>

#include <thread>

namespace differential {
namespace {

namespace sys = latecu::sys;

const latecu::Driver& cu() {
    return latecu::driver();
}

/// How far the driver has been started, as this thread sees it.
std::string state() {
    unsigned flags = 0;
    int is_running = 0;
    if (cu().DeviceGetCount(unread) == sys::error_not_initialized)
        return "asleep,";
    cu().DevicePrimaryCtxGetState(0, &flags, &is_running);
    return std::string(is_running != 0 ? "running" : "stopped") + (current_context() != nullptr ? "+current," : ",");
}

template <class Work>
void on_new_thread(Work work) {
    std::thread(work).join();
}

/// Gives the launch's error, and what it stored: 5, plus the variables.
void launch(Answer& answer) {
    char* const where = new_device_memory();
    launch_store(1, 1, 0, nullptr, where, 5);
    answer << cudaGetLastError() << read_word(where);
}

sys::Context retain_primary() {
    sys::Context primary = nullptr;
    cu().Init(0);
    cu().DevicePrimaryCtxRetain(&primary, 0);
    return primary;
}

void ask_for_lazy_start(Answer& answer) {
    answer << cudaPeekAtLastError() << state() << cudaGetDeviceCount(unread) << cudaGetDevice(unread)
           << cudaGetDeviceProperties(unread, 0) << make(cudaGetDeviceFlags) << cudaDeviceReset() << state()
           << cudaInitDevice(0, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid) << state()
           << make(cudaGetDeviceFlags) << cudaSetDevice(0) << state() << make(cudaGetDeviceFlags);
}

/// These get a context only because the driver asks for one.
void ask_for_first_calls(Answer& answer) {
    answer << cudaDeviceGetDefaultMemPool(unread, 0) << state() << cudaMallocAsync(unread, 4, nullptr) << state();
}

/// Gives the code that a call fails with for want of a device, and then each function that gives another.
void ask_without_device(Answer& answer) {
    for (const char* setting : {"CUDA_VISIBLE_DEVICES=", "LATECU_DISABLE=1", "LATECU_CPU=0"})
        putenv(const_cast<char*>(setting));
    int count = 7, device = 7;
    answer << cudaPeekAtLastError();
    const cudaError_t usual = cudaGetDeviceCount(&count);
    answer << usual << count << cudaGetLastError() << cudaGetLastError() << cudaGetDevice(&device) << device;
    launch_store(1, 1, 0, nullptr, nullptr, 0);
    answer << cudaGetLastError() << cudaDeviceReset();
    for (const Function& function : asked_functions())
        if (const cudaError_t code = call_with_zeros(function); code != usual)
            answer << function.name << code;
}

void ask_for_reset(Answer& answer) {
    char* const old = new_device_memory();
    const int hundred = 100;
    must(cudaMemcpyToSymbol(device_variable, &hundred, 4, 0, cudaMemcpyHostToDevice));
    must(cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
    must(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
    must(cudaSetDeviceFlags(cudaDeviceScheduleYield));
    launch(answer);
    answer << cudaSetDevice(-1) << cudaDeviceReset() << state() << cudaGetLastError() << make(cudaGetDevice)
           << make(cudaGetDeviceFlags) << state() << cudaDeviceReset() << cudaFree(old) << cudaGetLastError() << state()
           << make(cudaFuncGetAttributes, store).maxDynamicSharedSizeBytes
           << make(cudaDeviceGetLimit, cudaLimitStackSize);
    launch(answer);
}

void ask_for_calls_after_reset(Answer& answer) {
    const std::function<cudaError_t()> calls[] = {
        [] { return cudaFree(nullptr); },
        [] { return cudaDeviceSynchronize(); },
        [] { return cudaStreamSynchronize(cudaStreamPerThread); },
        [] { return cudaMallocAsync(unread, 4, nullptr); },
        [] { return cudaMallocHost(unread, 4); },
        [] { return cudaGetSymbolAddress(unread, device_variable); },
        [] { return cudaFuncGetAttributes(unread, store); },
        [] {
            return cudaGraphAddKernelNode(
                unread, new_graph(), nullptr, 0,
                kept<cudaKernelNodeParams>({const_cast<void*>(store), 1, 1, 0, new void* [2] { unread, unread }}));
        },
        [] { return launch_store(0, 1, 0, nullptr, nullptr, 0), cudaGetLastError(); }};
    must(cudaSetDevice(0));
    for (const auto& call : calls)
        answer << cudaDeviceReset() << call() << state();
}

void ask_for_reset_by_others(Answer& answer) {
    launch(answer);
    on_new_thread([&] { answer << cudaDeviceReset() << state() << cudaSetDevice(0) << cudaDeviceReset(); });
    answer << state();
    launch(answer);
    answer << cu().DevicePrimaryCtxReset_v2(0) << state() << make(cudaGetDevice);
    launch(answer);
}

void ask_for_managed_variable_and_reset(Answer& answer) {
    managed_variable() = 30;
    launch(answer);
    answer << cudaDeviceReset();
    launch(answer);
    answer << managed_variable();
    managed_variable() = 40;
    launch(answer);
}

void ask_for_staging_and_reset(Answer& answer) {
    const std::vector<char> sent(24 << 20, 1);
    for (int round = 0; round < 2; ++round) {
        char* const device = new_device_memory(sent.size());
        answer << cudaMemcpy(device, sent.data(), sent.size(), cudaMemcpyHostToDevice)
               << cudaMemcpy(device, sent.data(), sent.size(), cudaMemcpyHostToDevice)
               << read_word(device + sent.size() - 4) << cudaDeviceReset() << state();
    }
}

void ask_for_own_context(Answer& answer) {
    sys::Context own = nullptr;
    cu().Init(0);
    cu().CtxCreate_v2(&own, sys::ctx_sched_yield, 0);
    launch(answer);
    answer << state() << (current_context() == own) << make(cudaGetDevice) << make(cudaGetDeviceFlags)
           << cudaSetDeviceFlags(0) << state() << (current_context() == own);
    cu().CtxSetCurrent(own);
    answer << cudaDeviceReset() << (current_context() == own);
    launch(answer);
    answer << cudaSetDevice(0) << (current_context() == own);
    launch(answer);
    cu().CtxSetCurrent(own);
    answer << cudaDeviceReset() << state();
    on_new_thread([&] { cu().CtxDestroy_v2(own); });
    answer << cudaMalloc(unread, 4) << cudaGetDevice(unread) << cudaSetDevice(0) << cudaMalloc(unread, 4);
}

/// The runtime keeps alive a primary context that it has used, whoever started it.
void ask_for_borrowed_primary(Answer& answer) {
    cu().CtxSetCurrent(retain_primary());
    char* const memory = new_device_memory();
    answer << cu().DevicePrimaryCtxRelease_v2(0) << state() << cudaMemset(memory, 0, 4);
}

void ask_for_stopped_primary(Answer& answer) {
    cu().CtxSetCurrent(retain_primary());
    answer << cu().DevicePrimaryCtxReset_v2(0) << cudaGetDevice(unread) << state();
    launch(answer);
}

void ask_for_fault(Answer& answer) {
    char* const memory = device_memory();
    const cudaEvent_t done = event();
    const cudaStream_t idle = stream();
    launch_store(1, 1, 0, nullptr, nullptr, 0);
    answer << cudaDeviceSynchronize() << cudaPeekAtLastError() << cudaGetLastError() << cudaGetLastError();
    on_new_thread([&] { answer << cudaGetLastError() << cudaMalloc(unread, 4) << cudaGetDevice(unread) << "then"; });
    launch_store(1, 1, 0, nullptr, memory, 0);
    answer << cudaGetLastError() << cudaGetDeviceCount(unread) << cudaGetDevice(unread) << cudaSetDevice(0)
           << cudaGetDeviceFlags(unread) << cudaGetDeviceProperties(unread, 0)
           << cudaPointerGetAttributes(unread, memory) << cudaMalloc(unread, 4) << cudaMalloc(unread, 0)
           << cudaMemcpy(memory, memory + 4, 0, cudaMemcpyDefault) << cudaMemset(memory, 0, 4) << cudaEventQuery(done)
           << cudaStreamQuery(idle) << cudaFuncGetAttributes(unread, store)
           << cudaGetSymbolAddress(unread, device_variable) << cudaFree(nullptr) << cudaFree(memory)
           << cudaStreamDestroy(idle);
}

void ask_for_reset_after_fault(Answer& answer) {
    launch_store(1, 1, 0, nullptr, nullptr, 0);
    answer << cudaDeviceSynchronize() << cudaDeviceReset() << cudaGetLastError() << cudaMalloc(unread, 4);
}

/// The first launch of a kernel loads it, which must not spoil a capture.
void ask_for_loading_in_capture(Answer& answer) {
    char* const where = device_memory();
    must(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
    launch_store(1, 1, 0, stream(), where, 1);
    answer << cudaGetLastError() << cudaStreamEndCapture(stream(), unread);
}

} // namespace

void add_lifetime_questions(Questions& questions) {
    questions.add_with_own_process("the lazy start", ask_for_lazy_start);
    questions.add_with_own_process("a pool as the first use", ask_for_first_calls);
    questions.add_with_own_process("every function with no device", ask_without_device);
    questions.add_with_own_process("cudaDeviceReset", ask_for_reset);
    questions.add_with_own_process("the first call after a reset", ask_for_calls_after_reset);
    questions.add_with_own_process("a reset by another thread and by the driver", ask_for_reset_by_others);
    questions.add_with_own_process("a managed variable and a reset", ask_for_managed_variable_and_reset);
    questions.add_with_own_process("large copies and a reset", ask_for_staging_and_reset);
    questions.add_with_own_process("a context of the program's own", ask_for_own_context);
    questions.add_with_own_process("a primary context that the program started", ask_for_borrowed_primary);
    questions.add_with_own_process("a primary context that the program stopped", ask_for_stopped_primary);
    questions.add_with_own_process("a kernel's fault", ask_for_fault);
    questions.add_with_own_process("a reset after a fault", ask_for_reset_after_fault);
    questions.add_with_own_process("loading a kernel during a capture", ask_for_loading_in_capture);
    questions.add_with_own_process("eager loading", [](Answer& answer) {
        setenv("CUDA_MODULE_LOADING", "EAGER", 1);
        answer << cudaFree(nullptr);
        launch(answer);
    });
#if CUDART_VERSION < 13000
    questions.add_with_own_process("cudaThreadExit",
                                   [](Answer& answer) { answer << cudaFree(nullptr) << cudaThreadExit() << state(); });
#endif
}

} // namespace differential
