// Creating and destroying contexts, primary contexts, the context stack, and peer access.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/stream/queue.hpp"

#include <algorithm>

namespace latecu::emulator {
namespace {

sys::Context top() {
    return this_thread_state().top();
}

void push(sys::Context context) {
    this_thread_state().contexts.push_back(context);
}

void pop() {
    if (top())
        this_thread_state().contexts.pop_back();
}

// The driver still knows the device and the flags of a primary context that has been released.
std::shared_ptr<Context> even_if_released(sys::Context context) {
    return get<Context>(context ? context : top(),
                        context || !top() ? sys::error_invalid_context : sys::error_context_is_destroyed);
}

std::shared_ptr<Context> given_or_current(sys::Context context) {
    return context ? get_context(context) : current_context();
}

void require_flags(unsigned flags) {
    const unsigned scheduling = flags & sys::ctx_sched_mask;
    require((flags & ~unsigned{sys::ctx_flags_mask}) == 0, "unknown context flags");
    require((scheduling & (scheduling - 1)) == 0, "more than one way of scheduling was asked for");
}

void require_usable(const Device& gpu) {
    require(gpu.attribute(sys::device_attribute_compute_mode) != sys::computemode_prohibited,
            sys::error_device_unavailable, "the device's compute mode prohibits contexts");
}

Context& primary_context(Device& gpu) {
    if (!gpu.primary) {
        gpu.primary = create<Context>(nullptr, Owner::driver);
        gpu.primary->device = &gpu;
        gpu.primary->active = false;
    }
    return *gpu.primary;
}

void deactivate(Context& context) {
    finish(tails(context));
    destroy_children(context);
    context.active = false;
    ++context.resets;
    context.legacy_stream = context.barrier_stream = nullptr;
    context.heap.reset();
    context.block_memory.reset();
    context.limits.clear();
    context.peers.clear();
    for (const auto& [id, object] : singleton<Objects>())
        if (auto* other = dynamic_cast<Context*>(object.get()))
            other->peers.erase(context.id);
}

void reset_primary(sys::Device ordinal) {
    Context& context = primary_context(device(ordinal));
    deactivate(context);
    context.flags = 0;
}

void create_context(sys::Context* out, unsigned flags, sys::Device ordinal) {
    auto& result = required(out);
    Device& gpu = device(ordinal);
    require_flags(flags);
    require_usable(gpu);
    const auto context = create<Context>(nullptr);
    context->device = &gpu;
    context->flags = flags;
    push(result = handle(*context));
}

void destroy_context(sys::Context which) {
    require(which != nullptr, "the context is null");
    const auto context = get_context(which);
    require(context != context->device->primary, sys::error_invalid_context, "a primary context is released");
    deactivate(*context);
    destroy(*context);
    if (top() == which)
        pop();
}

// It leaves a primary context as it is.
void detach(sys::Context which) {
    const auto context = current_context();
    require(which == handle(*context), sys::error_invalid_context, "only the current context can be detached");
    if (context->attachments > 0)
        --context->attachments;
    else if (context != context->device->primary)
        destroy_context(which);
}

void synchronize(const Context& context) {
    forbid_during_capture(context);
    wait_for(tails(context));
}

void model_primary_contexts(Model& cu) {
    cu.DevicePrimaryCtxRetain = [](sys::Context* out, sys::Device ordinal) {
        Device& gpu = device(ordinal);
        require_usable(gpu);
        required(out) = handle(primary_context(gpu));
        gpu.primary->active = true;
        ++gpu.primary_retain_count;
    };
    cu.DevicePrimaryCtxRelease = cu.DevicePrimaryCtxRelease_v2 = [](sys::Device ordinal) {
        Device& gpu = device(ordinal);
        require(gpu.primary_retain_count > 0, sys::error_invalid_context, "the primary context is not retained");
        if (gpu.primary_retain_count == 1)
            finish(tails(*gpu.primary)); // Another thread may retain it meanwhile.
        if (--gpu.primary_retain_count == 0)
            deactivate(*gpu.primary);
    };
    cu.DevicePrimaryCtxReset_v2 = reset_primary;
    cu.DevicePrimaryCtxReset = [](sys::Device ordinal) { // The older one also gives up a hold.
        reset_primary(ordinal);
        device(ordinal).primary_retain_count = std::max(device(ordinal).primary_retain_count - 1, 0);
    };
    cu.DevicePrimaryCtxSetFlags = cu.DevicePrimaryCtxSetFlags_v2 = [](sys::Device ordinal, unsigned flags) {
        require_flags(flags);
        primary_context(device(ordinal)).flags = flags;
    };
    cu.DevicePrimaryCtxGetState = [](sys::Device ordinal, unsigned* flags, int* active) {
        const Context& context = primary_context(device(ordinal));
        required(flags) = context.flags;
        required(active) = context.active;
    };
}

void model_context_stack(Model& cu) {
    cu.CtxGetCurrent = [](sys::Context* out) { required(out) = top(); };
    cu.CtxPushCurrent = cu.CtxPushCurrent_v2 = [](sys::Context context) {
        require(context != nullptr, "the context is null");
        push(handle(*get<Context>(context, sys::error_invalid_context)));
    };
    cu.CtxPopCurrent = cu.CtxPopCurrent_v2 = [](sys::Context* out) {
        require(top() != nullptr, sys::error_invalid_context, "this thread has no current context");
        write_if_given(out, top());
        pop();
    };
    cu.CtxSetCurrent = [](sys::Context context) {
        if (context)
            get<Context>(context, sys::error_invalid_context);
        pop();
        if (context)
            push(context);
    };
}

void model_peer_access(Model& cu) {
    cu.CtxEnablePeerAccess = [](sys::Context other, unsigned flags) {
        const auto context = current_context();
        const auto peer = get_context(other);
        require(flags == 0, "the flags must be 0");
        require(can_be_peers(*context->device, *peer->device), sys::error_peer_access_unsupported,
                "these devices cannot be peers");
        require(context->peers.insert(peer->id).second, sys::error_peer_access_already_enabled,
                "peer access is already enabled");
    };
    cu.CtxDisablePeerAccess = [](sys::Context other) {
        const auto context = current_context();
        const auto peer = get_context(other);
        finish(tails(*context));
        require(context->peers.erase(peer->id) == 1, sys::error_peer_access_not_enabled, "peer access is not enabled");
    };
}

} // namespace

void model_contexts(Model& cu) {
    model_primary_contexts(cu);
    model_context_stack(cu);
    model_peer_access(cu);

    cu.CtxCreate_v2 = cu.GLCtxCreate_v2 = create_context;
    cu.CtxCreate_v3 = [](sys::Context* out, sys::ExecAffinityParam*, int affinities, unsigned flags, sys::Device gpu) {
        require(affinities == 0, sys::error_unsupported_exec_affinity, "execution affinity is not modelled");
        create_context(out, flags, gpu);
    };
    cu.CtxCreate_v4 = [](sys::Context* out, sys::CtxCreateParams* params, unsigned flags, sys::Device gpu) {
        require(!params || (params->numExecAffinityParams == 0 && !params->cigParams), sys::error_not_supported,
                "execution affinity and graphics contexts are not modelled");
        create_context(out, flags, gpu);
    };
    cu.CtxDestroy = cu.CtxDestroy_v2 = destroy_context;
    cu.CtxAttach = [](sys::Context* out, unsigned flags) {
        require(flags == 0, "the flags must be 0");
        const auto context = current_context();
        required(out) = handle(*context);
        ++context->attachments;
    };
    cu.CtxDetach = detach;

    cu.CtxSynchronize = [] { synchronize(*current_context()); };
    cu.CtxSynchronize_v2 = [](sys::Context context) { synchronize(*given_or_current(context)); };
    cu.CtxGetDevice = [](sys::Device* out) { required(out) = even_if_released(nullptr)->device->ordinal; };
    cu.CtxGetDevice_v2 = [](sys::Device* out, sys::Context context) {
        required(out) = even_if_released(context)->device->ordinal;
    };
    cu.CtxGetId = [](sys::Context context, unsigned long long* id) {
        if (context)
            get<Context>(context, sys::error_context_is_destroyed);
        const auto found = given_or_current(context);
        required(id) = found->id + (found->resets << 40); // A primary context that starts again is another.
    };
    cu.CtxGetApiVersion = [](sys::Context context, unsigned* version) {
        require((context ? even_if_released(context) : current_context())->active, sys::error_invalid_context,
                "the primary context is not retained");
        required(version) = 3020;
    };
    cu.CtxGetFlags = [](unsigned* flags) { required(flags) = even_if_released(nullptr)->flags; };
    cu.CtxSetFlags = [](unsigned flags) {
        require_flags(flags);
        current_context()->flags = flags;
    };
}

} // namespace latecu::emulator
