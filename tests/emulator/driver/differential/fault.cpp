// Which calls still work once a kernel has faulted. Nothing recovers from that, so this topic comes last.
#include "question.hpp"

namespace differential {
namespace {

std::string store_to_null(Rig& rig) {
    sys::Deviceptr null = 0;
    void* arguments[] = {&null, unread, unread};
    MUST(LaunchKernel(make(cu().ModuleGetFunction, rig.module, "report"), 1, 1, 1, 1, 1, 1, 0, rig.stream, arguments,
                      nullptr));
    return Answer() << cu().CtxSynchronize();
}

#define AFTER(function, ...)                                                                                           \
    Question {                                                                                                         \
        "cu" #function, []([[maybe_unused]] Rig& rig) { return std::to_string(cu().function(__VA_ARGS__)); }           \
    }

} // namespace

Questions fault_questions() {
    return {
        {"a store to null", store_to_null},
        AFTER(Init, 0),
        AFTER(DriverGetVersion, unread),
        AFTER(GetErrorName, sys::success, unread),
        AFTER(DeviceGetCount, unread),
        AFTER(DeviceGet, unread, 0),
        AFTER(DeviceGetName, unread, 64, 0),
        AFTER(DeviceGetUuid_v2, unread, 0),
        AFTER(DeviceGetPCIBusId, unread, 64, 0),
        AFTER(DeviceGetAttribute, unread, sys::device_attribute_warp_size, 0),
        AFTER(DeviceGetProperties, unread, 0),
        AFTER(DeviceTotalMem_v2, unread, 0),
        AFTER(DeviceCanAccessPeer, unread, 0, 0),
        AFTER(DeviceGetDefaultMemPool, unread, 0),
        AFTER(DeviceGetMemPool, unread, 0),
        AFTER(DeviceGetGraphMemAttribute, 0, sys::graph_mem_attr_used_mem_current, unread),
        AFTER(DevicePrimaryCtxGetState, 0, unread, unread),
        AFTER(CtxGetCurrent, unread),
        AFTER(CtxPushCurrent_v2, rig.context),
        AFTER(CtxPopCurrent_v2, unread),
        AFTER(CtxSetCurrent, rig.context),
        AFTER(CtxGetDevice, unread),
        AFTER(CtxGetFlags, unread),
        AFTER(CtxGetId, rig.context, unread),
        AFTER(CtxGetApiVersion, rig.context, unread),
        AFTER(CtxGetLimit, unread, sys::limit_stack_size),
        AFTER(ThreadExchangeStreamCaptureMode, unread),
        AFTER(StreamCreate, unread, 0),
        AFTER(StreamQuery, rig.stream),
        AFTER(StreamGetCtx, rig.stream, unread),
        AFTER(StreamIsCapturing, rig.stream, unread),
        AFTER(EventCreate, unread, 0),
        AFTER(MemGetInfo_v2, unread, unread),
        AFTER(MemAlloc_v2, unread, 256),
        AFTER(MemGetAddressRange_v2, unread, unread, rig.words),
        AFTER(PointerGetAttribute, unread, sys::pointer_attribute_memory_type, rig.words),
        AFTER(MemcpyDtoH_v2, unread, rig.words, 4),
        AFTER(ModuleGetFunction, unread, rig.module, "nothing"),
        AFTER(FuncGetAttribute, unread, sys::func_attribute_num_regs, rig.nothing),
        AFTER(GraphCreate, unread, 0),
        AFTER(MemFree_v2, rig.words),
        AFTER(StreamDestroy_v2, rig.stream),
        AFTER(ModuleUnload, rig.module),
    };
}

} // namespace differential
