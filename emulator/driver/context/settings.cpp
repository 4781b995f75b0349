// The limits of a context, and the settings of contexts and devices that only affect a GPU's speed or its tools.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/stream/queue.hpp"

namespace latecu::emulator {
namespace {

void set_limit(sys::Limit limit, std::size_t value) {
    const auto context = current_context();
    context->limit(limit);
    require(limit < sys::limit_shmem_size, sys::error_not_permitted, "this limit can only be read");
    if (limit <= sys::limit_malloc_heap_size) // These resize memory that running kernels use.
        finish(tails(*context));
    require(limit != sys::limit_malloc_heap_size || !context->heap || value == context->limit(limit),
            "the heap cannot be resized once a kernel has called malloc");
    context->limit(limit) = value;
}

void require_context() {
    current_context();
}

void require_sm_count(sys::ExecAffinityType type) {
    require(type == sys::exec_affinity_type_sm_count, sys::error_unsupported_exec_affinity, "unknown kind of affinity");
}

// No graph has memory of its own, since no graph has an allocation node.
void model_graph_memory(Model& cu) {
    cu.DeviceGetGraphMemAttribute = [](sys::Device gpu, sys::GraphMemAttribute attribute, void* out) {
        device(gpu);
        require(attribute >= 0 && attribute <= sys::graph_mem_attr_reserved_mem_high, "unknown attribute");
        write_attribute<std::uint64_t>(out, 0);
    };
    cu.DeviceSetGraphMemAttribute = [](sys::Device gpu, sys::GraphMemAttribute attribute, void* value) {
        device(gpu);
        require(
            (attribute == sys::graph_mem_attr_used_mem_high || attribute == sys::graph_mem_attr_reserved_mem_high) &&
                required(static_cast<const std::uint64_t*>(value)) == 0,
            "only a high-water mark can be set, and only to 0");
    };
    cu.DeviceGraphMemTrim = [](sys::Device gpu) { device(gpu); };
}

// The only notification says that a GPU under WDDM is over its budget, so none is ever sent.
struct NotificationCallback : Object {
    using Handle = sys::AsyncCallbackHandle;
};

void model_notifications(Model& cu) {
    cu.DeviceRegisterAsyncNotification = [](sys::Device gpu, sys::AsyncCallback callback, void*,
                                            sys::AsyncCallbackHandle* out) {
        auto& result = required(out);
        device(gpu);
        require(callback != nullptr, "the callback is null");
        result = handle(*create<NotificationCallback>(nullptr));
    };
    cu.DeviceUnregisterAsyncNotification = [](sys::Device gpu, sys::AsyncCallbackHandle callback) {
        device(gpu);
        destroy(*get<NotificationCallback>(callback));
    };
}

} // namespace

void model_context_settings(Model& cu) {
    model_graph_memory(cu);
    model_notifications(cu);

    cu.CtxGetLimit = [](std::size_t* value, sys::Limit limit) { required(value) = current_context()->limit(limit); };
    cu.CtxSetLimit = set_limit;
    cu.CtxGetCacheConfig = [](sys::FuncCache* config) { required(config) = current_context()->cache_config; };
    cu.CtxSetCacheConfig = [](sys::FuncCache config) { current_context()->cache_config = config; };

    // Since Maxwell a bank of shared memory has four bytes, whatever is asked for.
    cu.CtxGetSharedMemConfig = [](sys::Sharedconfig* config) {
        require_context();
        required(config) = sys::shared_mem_config_four_byte_bank_size;
    };
    cu.CtxSetSharedMemConfig = [](sys::Sharedconfig config) {
        require_context();
        require(config >= 0 && config <= sys::shared_mem_config_eight_byte_bank_size, "unknown bank size");
    };
    cu.CtxResetPersistingL2Cache = cu.ProfilerStart = cu.ProfilerStop = require_context;

    cu.DeviceGetExecAffinitySupport = [](int* supported, sys::ExecAffinityType type, sys::Device gpu) {
        device(gpu);
        require_sm_count(type);
        required(supported) = 0;
    };
    cu.CtxGetExecAffinity = [](sys::ExecAffinityParam* affinity, sys::ExecAffinityType type) {
        const std::size_t count = current_context()->device->limit(sys::device_attribute_multiprocessor_count);
        require_sm_count(type);
        required(affinity).type = type;
        affinity->param.smCount.val = static_cast<unsigned>(count);
    };
}

} // namespace latecu::emulator
