#include <latecu/context.hpp>

#include "api/context/context_resource.hpp"
#include "api/context/holds.hpp"
#include "api/core/capture_gate.hpp"

namespace latecu {

using namespace detail;

namespace {

class PrimaryContext final : public ContextResource {
public:
    static Shared<> make(Device device) { return make_resource<PrimaryContext>(device.native()); }

    explicit PrimaryContext(sys::Device device)
        : ContextResource(ask<sys::Context, &Driver::DevicePrimaryCtxRetain>(device), Resets::by_others),
          device_(device) {}

    /// Every Context of the device shares this resource, so the user gets a count of their own from the driver.
    void disown() noexcept override {
        sys::Context same = nullptr;
        call_or_report<&Driver::DevicePrimaryCtxRetain>(&same, device_);
    }

    /// Other code may have reset the context, and perhaps started it again.
    void recover_from_reset() {
        const bool restarted = !is_running() && restart();
        if (has_new_id() || restarted)
            release_staging(); // Its memory is no longer pinned.
    }

private:
    /// Only a new count starts the context again. False if another thread was first.
    bool restart() {
        const std::scoped_lock lock(restarting_);
        if (is_running())
            return false;
        note_reset();
        ask<sys::Context, &Driver::DevicePrimaryCtxRetain>(device_);
        call<&Driver::DevicePrimaryCtxRelease_v2>(device_);
        // Our old count is still in place, unless the reset was of the older kind, which also releases one.
        if (!is_running())
            ask<sys::Context, &Driver::DevicePrimaryCtxRetain>(device_);
        return true;
    }

    void destroy() noexcept override { call_or_report<&Driver::DevicePrimaryCtxRelease_v2>(device_); }
    bool lives_on() noexcept override { return is_running(); }

    /// True if the driver will not say.
    bool is_running() const noexcept {
        unsigned flags = 0;
        int active = 0;
        return try_call<&Driver::DevicePrimaryCtxGetState>(device_, &flags, &active) != sys::success || active != 0;
    }

    sys::Device device_;
    std::mutex restarting_;
};

class CreatedContext final : public ContextResource {
public:
    CreatedContext(sys::Device device, unsigned flags) : ContextResource(create(device, flags)), to_destroy_(handle) {
        ContextSwitch::pop(); // The driver makes a new context current.
    }

    void disown() noexcept override { to_destroy_ = nullptr; }

private:
    static sys::Context create(sys::Device device, unsigned flags) {
        if (has<&Driver::CtxCreate_v4>())
            return ask<sys::Context, &Driver::CtxCreate_v4>(nullptr, flags, device);
        return ask<sys::Context, &Driver::CtxCreate_v2>(flags, device);
    }

    void destroy() noexcept override {
        if (to_destroy_ != nullptr)
            call_or_report<&Driver::CtxDestroy_v2>(to_destroy_);
    }

    bool lives_on() noexcept override { return to_destroy_ == nullptr; }

    sys::Context to_destroy_;
};

/// Indexed by Scheduling.
constexpr std::array<unsigned, 4> scheduling_flags{sys::ctx_sched_auto, sys::ctx_sched_spin, sys::ctx_sched_yield,
                                                   sys::ctx_sched_blocking_sync};

unsigned flags_of(const ContextOptions& options) {
    return scheduling_flags.at(static_cast<std::size_t>(options.scheduling)) |
           (options.keep_local_memory ? sys::ctx_lmem_resize_to_max : 0U);
}

} // namespace

Context::Context(Device device) {
    require_cuda();
    auto primary = held<PrimaryContext>(device, Hold::primary_context, PrimaryContext::make);
    primary->recover_from_reset();
    adopt(*this, std::move(primary));
}

Context::Context(Device device, const ContextOptions& options) : Context(Empty{}) {
    require_cuda();
    call<&Driver::DevicePrimaryCtxSetFlags_v2>(device.native(), flags_of(options));
    *this = Context(device);
}

Context Context::create(Device device, const ContextOptions& options) {
    require_cuda();
    Context context(Empty{});
    adopt(context, make_resource<CreatedContext>(device.native(), flags_of(options)));
    return context;
}

ContextRef ContextRef::from_native(sys::Context context) {
    if (context == nullptr)
        refuse("from_native", "the context is null", sys::error_invalid_context);
    require_cuda();
    return context_of({context, ContextResource::find(context).get()});
}

ContextRef ContextRef::current() {
    if (Device::count() == 0)
        return {};
    require_cuda();
    const auto context = ask<sys::Context, &Driver::CtxGetCurrent>();
    return context != nullptr ? from_native(context) : ContextRef();
}

ContextRef detail::context_of(const Anchor& anchor) noexcept {
    ContextRef context;
    Access::assign(context, anchor.context,
                   {anchor.context, anchor.resource != nullptr ? anchor.resource->context_resource() : nullptr});
    return context;
}

Device ContextBase::device() const {
    const ContextGuard guard(*this);
    return Device::from_native(ask<sys::Device, &Driver::CtxGetDevice>());
}

ContextOptions ContextBase::options() const {
    const ContextGuard guard(*this);
    const auto flags = ask<unsigned, &Driver::CtxGetFlags>();
    ContextOptions options{.keep_local_memory = (flags & sys::ctx_lmem_resize_to_max) != 0};
    for (std::size_t index = 0; index < scheduling_flags.size(); ++index)
        if ((flags & sys::ctx_sched_mask) == scheduling_flags[index])
            options.scheduling = static_cast<Scheduling>(index);
    return options;
}

MemoryInfo ContextBase::memory_info() const {
    const ContextGuard guard(*this);
    MemoryInfo info;
    call<&Driver::MemGetInfo_v2>(&info.free, &info.total);
    return info;
}

PriorityRange ContextBase::priority_range() const {
    const ContextGuard guard(*this);
    PriorityRange range;
    call<&Driver::CtxGetStreamPriorityRange>(&range.lowest, &range.highest);
    return range;
}

std::size_t ContextBase::limit(sys::Limit which) const {
    const ContextGuard guard(*this);
    return ask<std::size_t, &Driver::CtxGetLimit>(which);
}

void ContextBase::set_limit(sys::Limit which, Count value) const {
    const ContextGuard guard(*this);
    call<&Driver::CtxSetLimit>(which, value);
}

void ContextBase::synchronize() const {
    require_usable(*this);
    if (ContextClaim::exists(native_, ContextClaim::For::capture))
        refuse("synchronize", "a stream of the context is being captured; wait for single streams or events instead",
               sys::error_stream_capture_unsupported);
    wait_in<&Driver::CtxSynchronize>(*this);
}

bool ContextBase::is_current() const {
    require_usable(*this);
    return ask<sys::Context, &Driver::CtxGetCurrent>() == native_;
}

void ContextBase::attach() const {
    require_usable(*this);
    call<&Driver::CtxPushCurrent_v2>(native_);
}

void ContextBase::detach() const {
    if (!is_current())
        refuse("detach", "the context is not this thread's current one", sys::error_invalid_context);
    ask<sys::Context, &Driver::CtxPopCurrent_v2>();
}

ContextScope::ContextScope(ContextRef context) {
    context.attach();
    context_ = Shared<>::retain(Access::anchor(context).resource).release();
}

ContextScope::~ContextScope() {
    ContextSwitch::pop();
    drop(context_);
}

} // namespace latecu
