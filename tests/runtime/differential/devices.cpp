// Devices, their settings, the driver's entry points, and execution contexts.
#include "kernels.hpp"
#include "trials.hpp"

#include <cuda_profiler_api.h>
#include <latecu/driver.hpp>

namespace differential {
namespace {

int attribute(cudaDeviceAttr which) {
    return make(cudaDeviceGetAttribute, which, 0);
}

char* bus_id() {
    char* const text = unread;
    must(cudaDeviceGetPCIBusId(text, 64, 0));
    return text;
}

void on_notification(cudaAsyncNotificationInfo*, void*, cudaAsyncCallbackHandle_t) {}

cudaAsyncCallbackHandle_t new_notification() {
    cudaAsyncCallbackHandle_t handle = nullptr;
    must(cudaDeviceRegisterAsyncNotification(0, on_notification, nullptr, &handle));
    return handle;
}

void ask_for_properties(Answer& answer) {
    const cudaDeviceProp has = make(cudaGetDeviceProperties, 0);
    std::size_t free = 0, total = 0;
    must(cudaMemGetInfo(&free, &total));
    answer << (has.totalGlobalMem == total) << has.warpSize << has.maxThreadsDim[2] << has.maxGridSize[1]
           << has.sharedMemPerBlock << has.totalConstMem << has.unifiedAddressing
           << (has.major == attribute(cudaDevAttrComputeCapabilityMajor))
           << (has.multiProcessorCount == attribute(cudaDevAttrMultiProcessorCount))
           << (has.maxTexture3D[2] == attribute(cudaDevAttrMaxTexture3DDepth))
           << (has.maxBlocksPerMultiProcessor == attribute(cudaDevAttrMaxBlocksPerMultiprocessor))
           << (has.clusterLaunch == attribute(cudaDevAttrClusterLaunch));
}

/// Each answer is the code, the status, and which of the driver's exports was found.
void ask_for_entry_points(Answer& answer) {
    const latecu::Driver& cu = latecu::driver();
    const auto look_up = [&](const char* name, unsigned version, unsigned long long flags) {
        void* found = &answer;
        auto status = cudaDriverEntryPointSuccess;
        answer << (version == 0 ? cudaGetDriverEntryPoint(name, &found, flags, &status)
                                : cudaGetDriverEntryPointByVersion(name, &found, version, flags, &status))
               << status;
        answer << (found == &answer ? "untouched," : found == nullptr ? "null," : "found,");
        return found;
    };
    // With no version, NVIDIA's runtime asks for its own, which fails on an older driver.
    for (const unsigned version : {CUDART_VERSION < 13000 ? 0 : 12040, 12000}) {
        void* const allocate = look_up("cuMemAlloc", version, cudaEnableDefault);
        answer << reinterpret_cast<decltype(cu.MemAlloc_v2)>(allocate)(unread, 256);
        answer << (look_up("cuStreamQuery", version, cudaEnableDefault) ==
                   look_up("cuStreamQuery", version, cudaEnableLegacyStream));
        look_up("cuNothing", version, cudaEnableDefault);
        look_up("cuFuncGetParamInfo", version, cudaEnableDefault);
        look_up("cuMemAlloc", version, 3);
    }
    look_up("cuMemAlloc", 1000, cudaEnableDefault);
    look_up("cuMemAlloc", 99000, cudaEnableDefault);
}

#if CUDART_VERSION >= 13010
cudaExecutionContext_t primary() {
    return make(cudaDeviceGetExecutionCtx, 0);
}

cudaDevResource* multiprocessors() {
    cudaDevResource* const all = unread;
    must(cudaDeviceGetDevResource(0, all, cudaDevResourceTypeSm));
    return all;
}

cudaDevResource* some_multiprocessors() {
    cudaDevResource* const some = unread;
    must(cudaDevSmResourceSplitByCount(some, kept(1U), multiprocessors(), nullptr, 0, 8));
    return some;
}

cudaDevResourceDesc_t description() {
    return make(cudaDevResourceGenerateDesc, some_multiprocessors(), 1);
}

cudaExecutionContext_t new_green_context() {
    return make(cudaGreenCtxCreate, description(), 0, 0);
}
#endif

} // namespace

void add_device_questions(Questions& questions) {
    ASK(cudaDriverGetVersion, unread);
    ASK(cudaRuntimeGetVersion, unread);
    ASK(cudaGetLastError);
    ASK(cudaPeekAtLastError);
    ASK(cudaGetDeviceCount, unread);
    ASK(cudaGetDevice, unread);
    ASK(cudaSetDevice, 0);
    ASK(cudaSetValidDevices, kept(0), 1);
    ASK(cudaInitDevice, 0, 0, 0);
    ASK_ABOUT("and its flags", cudaInitDevice, 0, 0, cudaInitDeviceFlagsAreValid);
    ASK(cudaChooseDevice, unread, unread);
    ASK(cudaGetDeviceProperties, unread, 0);
    ASK(cudaDeviceGetAttribute, unread, cudaDevAttrWarpSize, 0);
    ASK(cudaGetDeviceFlags, unread);
    ASK(cudaSetDeviceFlags, 0);
    ASK(cudaDeviceSynchronize);
    ASK(cudaDeviceGetPCIBusId, unread, Count{64}, 0);
    ASK(cudaDeviceGetByPCIBusId, unread, bus_id());
    ASK(cudaDeviceGetLimit, unread, cudaLimitStackSize);
    ASK(cudaDeviceSetLimit, cudaLimitStackSize, 1024);
    ASK(cudaDeviceGetCacheConfig, unread);
    ASK(cudaDeviceSetCacheConfig, cudaFuncCachePreferNone);
    ASK(cudaDeviceGetSharedMemConfig, unread);
    ASK(cudaDeviceSetSharedMemConfig, cudaSharedMemBankSizeDefault);
    ASK(cudaDeviceGetStreamPriorityRange, unread, unread);
    ASK(cudaCtxResetPersistingL2Cache);
    ASK(cudaDeviceFlushGPUDirectRDMAWrites, cudaFlushGPUDirectRDMAWritesTargetCurrentDevice,
        cudaFlushGPUDirectRDMAWritesToOwner);
    ASK(cudaDeviceRegisterAsyncNotification, 0, on_notification, nullptr, unread);
    ASK(cudaDeviceUnregisterAsyncNotification, 0, new_notification());
    ASK(cudaProfilerStart);
    ASK(cudaProfilerStop);

    // With one GPU, the only peer to name is the device itself.
    ASK(cudaDeviceCanAccessPeer, unread, 0, 0);
    ASK(cudaDeviceEnablePeerAccess, 0, 0);
    ASK(cudaDeviceDisablePeerAccess, 0);
    ASK(cudaDeviceGetP2PAttribute, unread, cudaDevP2PAttrAccessSupported, 0, 0);

    ASK(cudaGetDriverEntryPoint, "cuInit", unread, cudaEnableDefault, unread);
    ASK(cudaGetDriverEntryPointByVersion, "cuInit", unread, 12000, cudaEnableDefault, unread);
    ASK(cudaGetExportTable, unread, unread);

    questions.add("the properties of a device", ask_for_properties);
    questions.add("the driver's entry points", ask_for_entry_points);
    questions.add("the runtime's major version", [](Answer& answer) {
        answer << (make(cudaRuntimeGetVersion) / 1000 == CUDART_VERSION / 1000)
               << (make(cudaDriverGetVersion) == latecu::driver().version());
    });
    questions.add("cudaGetErrorName", [](Answer& answer) {
        for (const int code : {0, 1, 2, 3, 4, 9, 35, 98, 100, 201, 209, 400, 500, 700, 801, 999, 12345})
            answer << cudaGetErrorName(static_cast<cudaError_t>(code));
    });
#if CUDART_VERSION >= 13020
    questions.add("the name of every code", [](Answer& answer) {
        for (int code = 0; code <= cudaErrorApiFailureBase; ++code)
            if (const std::string name = cudaGetErrorName(static_cast<cudaError_t>(code)); name.starts_with("cuda"))
                answer << std::to_string(code) + '=' + name;
    });
#endif
    questions.add("cudaGetErrorString", [](Answer& answer) {
        // The other meanings are in latecu's own words, but for those that a GPU's driver has.
        for (const int code : {0, 12345})
            answer << cudaGetErrorString(static_cast<cudaError_t>(code)) + std::string(",");
    });
    questions.add("each flag of a device", [](Answer& answer) {
        for (const unsigned flags : {1, 2, 3, 4, 5, 7, 8, 16, 32, 64, 128, 256, 0})
            answer << cudaSetDeviceFlags(flags) << std::to_string(make(cudaGetDeviceFlags)) + ',';
    });
    questions.add("attributes that do not exist", [](Answer& answer) {
        for (const int which : {-1, 0, 500})
            answer << cudaDeviceGetAttribute(unread, static_cast<cudaDeviceAttr>(which), 0);
    });

#if CUDART_VERSION < 13000
    ASK(cudaThreadSynchronize);
    ASK(cudaThreadGetLimit, unread, cudaLimitStackSize);
    ASK(cudaThreadSetLimit, cudaLimitStackSize, 1024);
    ASK(cudaThreadGetCacheConfig, unread);
    ASK(cudaThreadSetCacheConfig, cudaFuncCachePreferNone);
    ASK(cudaSetDoubleForDevice, unread);
    ASK(cudaSetDoubleForHost, unread);
#else
    ASK(cudaDeviceGetHostAtomicCapabilities, unread, unread, Count{1}, 0);
    ASK(cudaDeviceGetP2PAtomicCapabilities, unread, unread, Count{1}, 0, 0);
    ASK(cudaLogsCurrent, unread, 0);
    ASK(cudaLogsDumpToFile, nullptr, "/dev/null", 0);
    ASK(cudaLogsDumpToMemory, nullptr, unread, kept<std::size_t>(1024), 0);
    static constexpr cudaLogsCallback_t ignore = [](void*, cudaLogLevel, char*, std::size_t) {};
    ASK(cudaLogsRegisterCallback, ignore, nullptr, unread);
    ASK(cudaLogsUnregisterCallback, [] {
        cudaLogsCallbackHandle handle = nullptr;
        must(cudaLogsRegisterCallback(ignore, nullptr, &handle));
        return handle;
    }());
#endif

#if CUDART_VERSION >= 13010
    ASK(cudaDeviceGetExecutionCtx, unread, 0);
    ASK(cudaDeviceGetDevResource, 0, unread, cudaDevResourceTypeSm);
    ASK(cudaDevSmResourceSplitByCount, unread, kept(1U), multiprocessors(), unread, 0, 8);
    ASK(cudaDevSmResourceSplit, unread, Count{1}, multiprocessors(), unread, 0,
        kept<cudaDevSmResourceGroupParams>({8}));
    ASK(cudaDevResourceGenerateDesc, unread, some_multiprocessors(), Count{1});
    ASK(cudaGreenCtxCreate, unread, description(), 0, 0);
    ASK(cudaExecutionCtxDestroy, new_green_context());
    ASK(cudaExecutionCtxGetDevice, unread, primary());
    ASK(cudaExecutionCtxGetId, primary(), unread);
    ASK(cudaExecutionCtxGetDevResource, primary(), unread, cudaDevResourceTypeSm);
    ASK(cudaExecutionCtxStreamCreate, unread, primary(), 0, 0);
    ASK_ABOUT("in a green context", cudaExecutionCtxStreamCreate, unread, new_green_context(), 0, 0);
    ASK(cudaExecutionCtxSynchronize, primary());
    ASK(cudaExecutionCtxRecordEvent, primary(), new_event());
    ASK(cudaExecutionCtxWaitEvent, primary(), event());
    ASK(cudaStreamGetDevResource, stream(), unread, cudaDevResourceTypeSm);
    questions.add("work in a green context", [](Answer& answer) {
        const cudaExecutionContext_t green = new_green_context();
        const cudaStream_t inside = make(cudaExecutionCtxStreamCreate, green, 0, 0);
        cudaDevResource has{};
        unsigned flags = 0;
        answer << cudaExecutionCtxGetDevResource(green, &has, cudaDevResourceTypeSm) << has.sm.smCount
               << cudaStreamGetFlags(inside, &flags) << flags;
        launch_store(1, 1, 0, inside, device_memory(), 31);
        answer << cudaGetLastError() << cudaExecutionCtxSynchronize(green) << read_word(device_memory())
               << cudaExecutionCtxDestroy(primary()) << cudaStreamDestroy(inside) << cudaExecutionCtxDestroy(green);
    });
#endif
}

} // namespace differential
