#include "runtime/device/execution_contexts.hpp"

#include "runtime/core/start.hpp"
#include "support/immortal.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

namespace latecu::runtime {
namespace {

/// The program's handle is `context`.
struct ExecutionContext {
    sys::Context context;
    int device;
    sys::GreenCtx green; ///< Null for a primary context.
};

/// Those that have been handed out. There are few.
class ExecutionContexts {
public:
    cudaExecutionContext_t add(const ExecutionContext& added) {
        const std::lock_guard lock(mutex_);
        if (position(added.context) == all_.end())
            all_.push_back(added);
        return twin<cudaExecutionContext_t>(added.context);
    }

    void remove(sys::Context context) {
        const std::lock_guard lock(mutex_);
        std::erase_if(all_, [&](const ExecutionContext& each) { return each.context == context; });
    }

    bool contains(sys::Context context) {
        const std::lock_guard lock(mutex_);
        return position(context) != all_.end();
    }

    ExecutionContext at(cudaExecutionContext_t handle) {
        const std::lock_guard lock(mutex_);
        const auto found = position(twin<sys::Context>(handle));
        require(found != all_.end());
        return *found;
    }

private:
    std::vector<ExecutionContext>::iterator position(sys::Context context) {
        return std::ranges::find(all_, context, &ExecutionContext::context);
    }

    std::mutex mutex_;
    std::vector<ExecutionContext> all_;
};

ExecutionContexts& contexts() {
    static detail::Immortal<ExecutionContexts> all;
    return *all;
}

sys::Context running_context(cudaExecutionContext_t handle) {
    const ExecutionContext found = contexts().at(handle);
    return found.green != nullptr ? found.context : primary_context(found.device);
}

} // namespace

sys::Context context_of(cudaExecutionContext_t handle) {
    return handle != nullptr ? running_context(handle) : current_context();
}

cudaExecutionContext_t execution_context_of(sys::Context context) {
    return contexts().contains(context) ? twin<cudaExecutionContext_t>(context) : nullptr;
}

void cudaDeviceGetExecutionCtx(cudaExecutionContext_t* handle, int device) {
    required(handle) = contexts().add({primary_context(device), device, nullptr});
}

void cudaGreenCtxCreate(cudaExecutionContext_t* handle, cudaDevResourceDesc_t resources, int device, unsigned flags) {
    require(handle != nullptr && resources != nullptr && flags == 0);
    primary_context(device);
    const sys::GreenCtx green = get(&Driver::GreenCtxCreate, resources, device, sys::green_ctx_default_stream);
    *handle = contexts().add({get(&Driver::CtxFromGreenCtx, green), device, green});
}

void cudaExecutionCtxDestroy(cudaExecutionContext_t handle) {
    const ExecutionContext found = contexts().at(handle);
    require(found.green != nullptr);
    contexts().remove(found.context);
    call(&Driver::GreenCtxDestroy, found.green);
}

void cudaExecutionCtxGetDevice(int* device, cudaExecutionContext_t handle) {
    required(device) = contexts().at(handle).device;
}

void cudaExecutionCtxGetId(cudaExecutionContext_t handle, unsigned long long* id) {
    call(&Driver::CtxGetId, running_context(handle), id);
}

void cudaExecutionCtxGetDevResource(cudaExecutionContext_t handle, cudaDevResource* resource,
                                    cudaDevResourceType type) {
    call(&Driver::CtxGetDevResource, running_context(handle), resource, type);
}

void cudaStreamGetDevResource(cudaStream_t stream, cudaDevResource* resource, cudaDevResourceType type) {
    if (driver().has(&Driver::StreamGetDevResource))
        return call(&Driver::StreamGetDevResource, stream, resource, type);
    sys::Context context = nullptr;
    call(&Driver::StreamGetCtx, stream, &context);
    call(&Driver::CtxGetDevResource, context, resource, type);
}

void cudaExecutionCtxStreamCreate(cudaStream_t* stream, cudaExecutionContext_t handle, unsigned flags, int priority) {
    if (const sys::GreenCtx green = contexts().at(handle).green)
        return call(&Driver::GreenCtxStreamCreate, stream, green, flags | cudaStreamNonBlocking, priority);
    const ScopedContext scope(running_context(handle));
    call(&Driver::StreamCreateWithPriority, stream, flags, priority);
}

void cudaExecutionCtxSynchronize(cudaExecutionContext_t handle) {
    call(&Driver::CtxSynchronize_v2, running_context(handle));
}

void cudaExecutionCtxRecordEvent(cudaExecutionContext_t handle, cudaEvent_t event) {
    call(&Driver::CtxRecordEvent, running_context(handle), event);
}

void cudaExecutionCtxWaitEvent(cudaExecutionContext_t handle, cudaEvent_t event) {
    call(&Driver::CtxWaitEvent, running_context(handle), event);
}

} // namespace latecu::runtime
