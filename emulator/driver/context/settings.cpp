// The limits of a context, and the settings of contexts and devices that only affect a GPU's speed or its tools.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/stream/queue.hpp"

namespace latecu::emulator {
namespace {

constexpr std::size_t max_stack_bytes = 512 << 10;

void set_limit(sys::Limit limit, std::size_t value) {
    const auto context = current_context();
    context->limit(limit);
    require(limit < sys::limit_shmem_size, sys::error_not_permitted, "this limit can only be read");
    require(limit != sys::limit_stack_size || value <= max_stack_bytes, "a thread's stack has at most 512 KiB");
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
        require(callback != nullptr, "the handle is null");
        destroy(*get<NotificationCallback>(callback));
    };
}

} // namespace

void model_context_settings(Model& cu) {
    model_notifications(cu);

    cu.CtxGetLimit = [](std::size_t* value, sys::Limit limit) { required(value) = current_context()->limit(limit); };
    cu.CtxSetLimit = set_limit;
    cu.CtxGetCacheConfig = [](sys::FuncCache* config) { required(config) = current_context()->cache_config; };
    cu.CtxSetCacheConfig = [](sys::FuncCache config) {
        require(config >= 0 && config <= sys::func_cache_prefer_equal, "unknown cache configuration");
        current_context()->cache_config = config;
    };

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
