// Settings and queries of devices, contexts and streams that change no result, but that programs check.
#include "question.hpp"

namespace differential {
namespace {

std::string attach_and_detach(Rig& rig) {
    const sys::Context own = make(cu().CtxCreate_v2, 0, 0);
    sys::Context attached = nullptr;
    Answer answer;
    answer << cu().CtxAttach(&attached, 1) << cu().CtxAttach(&attached, 0) << (attached == own);
    answer << "not current" << cu().CtxDetach(rig.context);
    answer << "detach" << cu().CtxDetach(own) << (make(cu().CtxGetCurrent) == own);
    return answer << "again" << cu().CtxDetach(own) << (make(cu().CtxGetCurrent) == rig.context);
}

std::string detach_primary(Rig& rig) {
    const sys::Context primary = make(cu().DevicePrimaryCtxRetain, 0);
    MUST(CtxPushCurrent_v2(primary));
    Answer answer;
    answer << cu().CtxAttach(unread, 0) << cu().CtxDetach(primary) << (make(cu().CtxGetCurrent) == primary)
           << cu().CtxDetach(primary) << (make(cu().CtxGetCurrent) == primary) << cu().CtxSynchronize();
    if (make(cu().CtxGetCurrent) != rig.context)
        MUST(CtxPopCurrent_v2(nullptr));
    return answer << cu().DevicePrimaryCtxRelease_v2(0);
}

std::string shared_memory_banks(Rig&) {
    return Answer() << make(cu().CtxGetSharedMemConfig)
                    << cu().CtxSetSharedMemConfig(sys::shared_mem_config_eight_byte_bank_size)
                    << make(cu().CtxGetSharedMemConfig)
                    << cu().CtxSetSharedMemConfig(static_cast<sys::Sharedconfig>(3));
}

std::string properties(Rig&) {
    const sys::Devprop p = make(cu().DeviceGetProperties, 0);
    return Answer() << p.maxThreadsPerBlock << p.maxThreadsDim[0] << p.maxThreadsDim[2] << p.maxGridSize[0]
                    << p.maxGridSize[2] << p.sharedMemPerBlock << p.totalConstantMemory << p.SIMDWidth << p.memPitch
                    << p.regsPerBlock << (p.clockRate > 0) << p.textureAlign;
}

std::string profiler(Rig& rig) {
    Answer answer;
    answer << cu().ProfilerStart() << cu().ProfilerStop() << cu().ProfilerStop() << cu().ProfilerInitialize("", "", {})
           << cu().CtxResetPersistingL2Cache();
    MUST(CtxSetCurrent(nullptr));
    answer << "no context" << cu().ProfilerStart() << cu().ProfilerStop() << cu().CtxResetPersistingL2Cache();
    MUST(CtxSetCurrent(rig.context));
    return answer;
}

std::string stream_attributes(Rig&) {
    const sys::Stream stream = Rig::new_stream();
    Answer answer;
    for (int id = 0; id <= sys::launch_attribute_preferred_shared_memory_carveout; ++id) {
        sys::StreamAttrValue value{};
        const sys::Result result = cu().StreamGetAttribute(stream, static_cast<sys::StreamAttrID>(id), &value);
        answer << std::to_string(id) + "=" + std::to_string(result) + "/" + std::to_string(value.priority) + "/" +
                      std::to_string(cu().StreamSetAttribute(stream, static_cast<sys::StreamAttrID>(id), &value));
    }
    return answer;
}

std::string copy_stream_attributes(Rig&) {
    const sys::Stream from = Rig::new_stream(), to = Rig::new_stream();
    const auto set = [&](sys::StreamAttrID id, int number) {
        sys::StreamAttrValue value{};
        value.priority = number;
        return cu().StreamSetAttribute(from, id, &value);
    };
    const auto copied = [&](sys::StreamAttrID id) {
        sys::StreamAttrValue value{};
        MUST(StreamGetAttribute(to, id, &value));
        return value.priority;
    };
    int priority = 0;
    return Answer() << set(sys::launch_attribute_priority, -99)
                    << set(sys::launch_attribute_synchronization_policy, sys::sync_policy_yield)
                    << cu().StreamGetPriority(from, &priority) << priority << cu().StreamCopyAttributes(to, from)
                    << copied(sys::launch_attribute_priority) << copied(sys::launch_attribute_synchronization_policy);
}

std::string graph_memory(Rig&) {
    Answer answer;
    for (int number = 0; number < 4; ++number) {
        const auto attribute = static_cast<sys::GraphMemAttribute>(number);
        std::uint64_t value = 7;
        answer << cu().DeviceGetGraphMemAttribute(0, attribute, &value) << static_cast<long long>(value)
               << cu().DeviceSetGraphMemAttribute(0, attribute, &value);
    }
    return answer << cu().DeviceGraphMemTrim(0);
}

std::string execution_affinity(Rig&) {
    return Answer() << make(cu().DeviceGetExecAffinitySupport, sys::exec_affinity_type_sm_count, 0)
                    << cu().CtxGetExecAffinity(unread, sys::exec_affinity_type_sm_count);
}

std::string notifications(Rig&) {
    sys::AsyncCallbackHandle handle = nullptr;
    const auto callback = [](sys::AsyncNotificationInfo*, void*, sys::AsyncCallbackHandle) {};
    Answer answer;
    answer << cu().DeviceRegisterAsyncNotification(0, callback, nullptr, &handle);
    return handle ? answer << cu().DeviceUnregisterAsyncNotification(0, handle) : answer;
}

std::string context_waits_for_event(Rig& rig) {
    const sys::Event event = Rig::new_event();
    MUST(MemsetD32Async(rig.words, 8, 1, rig.stream));
    MUST(EventRecord(event, rig.stream));
    const sys::Result result = cu().CtxWaitEvent(rig.context, event);
    const sys::Stream later = Rig::new_stream();
    unsigned word = 0;
    MUST(MemcpyDtoHAsync_v2(&word, rig.words, 4, later));
    MUST(StreamSynchronize(later));
    return Answer() << result << word;
}

std::string ended_contexts(Rig& rig) {
    const sys::Context own = make(cu().CtxCreate_v2, 0, 0);
    const sys::Stream stream = Rig::new_stream();
    const sys::Deviceptr pooled = make(cu().MemAllocAsync, 256, stream);
    MUST(StreamSynchronize(stream));
    MUST(CtxDestroy_v2(own));
    MUST(CtxSetCurrent(nullptr));
    Answer answer;
    answer << cu().CtxGetId(own, unread) << cu().MemFree_v2(pooled);
    MUST(CtxSetCurrent(rig.context));
    return answer;
}

std::string limits(Rig&) {
    Answer answer;
    for (int number = 0; number < sys::limit_max; ++number) {
        const auto limit = static_cast<sys::Limit>(number);
        std::size_t value = 0;
        const sys::Result result = cu().CtxGetLimit(&value, limit);
        // The size of the L2 cache that is set aside at first depends on the GPU.
        answer << std::to_string(result) + "/" +
                      std::to_string(limit == sys::limit_persisting_l2_cache_size ? 0 : value) + "/" +
                      std::to_string(cu().CtxSetLimit(limit, value));
    }
    return answer;
}

} // namespace

Questions context_questions() {
    return {{"attach and detach", attach_and_detach},
            {"shared memory banks", shared_memory_banks},
            {"cuDeviceGetProperties", properties},
            {"the profiler and the L2 cache", profiler},
            {"get and set each stream attribute", stream_attributes},
            {"copy stream attributes", copy_stream_attributes},
            {"the memory of graphs", graph_memory},
            {"execution affinity", execution_affinity},
            {"notifications", notifications},
            {"cuCtxWaitEvent", context_waits_for_event},
            {"get and set each limit", limits},
            {"the id and the pooled memory of a destroyed context", ended_contexts},
            {"detach a primary context", detach_primary}};
}

} // namespace differential
