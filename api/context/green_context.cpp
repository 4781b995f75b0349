// Green contexts: splitting a device's multiprocessors, and streams that run on one part.
#include <latecu/green_context.hpp>

#include "api/core/stream_resource.hpp"
#include "support/immortal.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <span>

namespace latecu {

using namespace detail;

namespace {

// CUDA 13 added fields to DevSmResource, inside padding that this struct always had. Arrays of it therefore suit every
// driver, but only smCount is filled in by all of them: the sizes that a device allows are found by trying.
static_assert(sizeof(sys::DevResource) == 96 + 40 + sizeof(void*));

/// The driver does not lock a green context, and lets only one thread have it current.
std::mutex& green_mutex() noexcept {
    static Immortal<std::mutex> mutex;
    return *mutex;
}

class GreenResource final : public Owned<&Driver::GreenCtxDestroy> {
public:
    using Owned::Owned;

private:
    void destroy() noexcept override {
        // Its streams are gone by now, but the work that they were given has to run.
        sys::Context context = nullptr;
        if (handle != nullptr && try_call<&Driver::CtxFromGreenCtx>(&context, handle) == sys::success)
            if (const ContextSwitch current(context); current.result() == sys::success)
                call_or_report<&Driver::CtxSynchronize>();
        Owned::destroy();
    }
};

/// Groups of multiprocessors of one size, and those that are left over.
struct SmGroups {
    std::vector<sys::DevResource> alike;
    sys::DevResource rest{};
};

/// Up to `count` groups of at least `size`.
SmGroups make_groups(const sys::DevResource& whole, unsigned count, int size, const SplitOptions& options) {
    SmGroups groups{std::vector<sys::DevResource>(count)};
    const unsigned flags = options.fine_grained ? sys::dev_sm_resource_split_ignore_sm_coscheduling : 0U;
    call<&Driver::DevSmResourceSplitByCount>(groups.alike.data(), &count, &whole, &groups.rest, flags,
                                             static_cast<unsigned>(size));
    groups.alike.resize(count);
    return groups;
}

GreenContext make_part(ContextRef primary, std::span<sys::DevResource> groups) {
    sys::DevResourceDesc description = nullptr; // The driver has no function to destroy one.
    const sys::Result result =
        try_call<&Driver::DevResourceGenerateDesc>(&description, groups.data(), static_cast<unsigned>(groups.size()));
    if (result != sys::success)
        fail(result, name_of<&Driver::DevResourceGenerateDesc>(),
             groups.size() > 1 ? "Before CUDA 12.6, a driver may make only parts of one size." : "");
    auto resource = make_resource<GreenResource>(Access::anchor(primary));
    resource->handle = ask<sys::GreenCtx, &Driver::GreenCtxCreate>(description, primary.device().native(),
                                                                   sys::green_ctx_default_stream);
    GreenContext part;
    adopt(part, std::move(resource));
    return part;
}

void check_sizes(const std::vector<int>& sizes, int available) {
    if (sizes.empty() || *std::min_element(sizes.begin(), sizes.end()) < 1)
        refuse("split_multiprocessors", "it needs at least one part, and each part at least one multiprocessor");
    if (const long long sum = std::accumulate(sizes.begin(), sizes.end(), 0LL); sum > available)
        refuse("split_multiprocessors", text("the parts add up to {} multiprocessors, of {}", sum, available),
               sys::error_invalid_resource_configuration);
}

} // namespace

Split split_multiprocessors(Device device, const std::vector<int>& sizes, const SplitOptions& options) {
    check_sizes(sizes, device.info().multiprocessors);
    device.require(Feature::green_contexts);
    if (options.fine_grained)
        require_version("split_multiprocessors", "fine_grained", 12050);
    const Context primary(device);
    const ContextGuard guard(primary);
    sys::DevResource whole{};
    call<&Driver::DeviceGetDevResource>(device.native(), &whole, sys::dev_resource_type_sm);

    // The driver makes only groups of one size, so unequal parts are put together from the smallest.
    const bool equal = std::equal(sizes.begin() + 1, sizes.end(), sizes.begin());
    const int least = equal ? sizes.front() : 1;
    const SmGroups most = make_groups(whole, whole.sm.smCount, least, options);
    const unsigned step = most.alike.empty() ? static_cast<unsigned>(least) : most.alike.front().sm.smCount;
    const auto groups_for = [&](int size) { return (static_cast<unsigned>(size) + step - 1) / step; };
    const unsigned needed = std::transform_reduce(sizes.begin(), sizes.end(), 0U, std::plus(), groups_for);

    SmGroups groups = make_groups(whole, needed, least, options);
    if (groups.alike.size() < needed)
        refuse("split_multiprocessors",
               text("the parts take {} groups of {} multiprocessors, and this device has room for {}", needed, step,
                    groups.alike.size()),
               sys::error_invalid_resource_configuration);

    Split split;
    std::span<sys::DevResource> unused = groups.alike;
    for (const int size : sizes) {
        split.parts.push_back(make_part(primary, unused.first(groups_for(size))));
        unused = unused.subspan(groups_for(size));
    }
    if (groups.rest.type == sys::dev_resource_type_sm && groups.rest.sm.smCount != 0)
        split.rest = make_part(primary, {&groups.rest, 1});
    return split;
}

GreenContextRef GreenContextRef::from_native(ContextRef primary, sys::GreenCtx part) {
    return borrow<GreenContextRef>(part, primary);
}

int GreenContextBase::multiprocessors() const {
    const ContextGuard guard(*this);
    const std::scoped_lock lock(green_mutex());
    sys::DevResource share{};
    call<&Driver::GreenCtxGetDevResource>(native_, &share, sys::dev_resource_type_sm);
    return static_cast<int>(share.sm.smCount);
}

void GreenContextBase::synchronize() const {
    const ContextGuard guard(*this);
    const Event done(context(), {.timing = false});
    {
        const std::scoped_lock lock(green_mutex());
        call<&Driver::GreenCtxRecordEvent>(native_, done.native());
    }
    done.synchronize();
}

Stream::Stream(const GreenContextBase& part, const StreamOptions& options) {
    const ContextGuard guard(part);
    if (options.blocking)
        refuse("Stream", "a green context's streams cannot be blocking");
    // Its anchor is the primary context, so no later call has to make the green one current.
    auto stream = make_resource<StreamResource>(Access::anchor(part));
    const std::scoped_lock lock(green_mutex());
    // cuGreenCtxStreamCreate does the same, but came a release later than green contexts.
    const ContextSwitch green(ask<sys::Context, &Driver::CtxFromGreenCtx>(part.native()));
    check(green.result(), name_of<&Driver::CtxPushCurrent_v2>());
    stream->open(ask<sys::Stream, &Driver::StreamCreateWithPriority>(sys::stream_non_blocking, options.priority));
    adopt(*this, std::move(stream));
}

} // namespace latecu
