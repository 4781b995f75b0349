// Launching a kernel on a stream, and explaining a launch that fails.
#include "api/kernel/launch.hpp"

#include "api/core/capture.hpp"
#include "api/kernel/kernel.hpp"

#include <latecu/stream.hpp>

#include <climits>

namespace latecu {

using namespace detail;

namespace {

std::string shape_text(const LaunchConfig& config) {
    return text("{} blocks of {} threads and {} of dynamic shared memory", dim_text(config.grid),
                dim_text(config.block), size_text(config.shared_bytes));
}

template <auto entry, class... Extra>
void launch_with(const StreamBase& stream, const KernelBase& kernel, const LaunchConfig& config, void** pointers,
                 Extra... extra) {
    const auto u = [](std::size_t checked) { return static_cast<unsigned>(checked); };
    const sys::Result result = try_unguarded_first(stream, [&] {
        return try_call<entry>(kernel.native(), u(config.grid.x), u(config.grid.y), u(config.grid.z), u(config.block.x),
                               u(config.block.y), u(config.block.z), u(config.shared_bytes), stream.native(), pointers,
                               extra...);
    });
    if (result != sys::success) [[unlikely]]
        fail_launch(result, name_of<entry>(), kernel, config);
}

void launch_with_attributes(const StreamBase& stream, const KernelBase& kernel, const LaunchConfig& config,
                            void** pointers, void** extra) {
    const ContextGuard guard(stream);
    std::vector<sys::LaunchAttribute> attributes = attributes_of(config, stream.context());
    const sys::LaunchConfig native = native_config(config, attributes, stream.native());
    if (const sys::Result result = try_call<&Driver::LaunchKernelEx>(&native, kernel.native(), pointers, extra);
        result != sys::success)
        fail_launch(result, name_of<&Driver::LaunchKernelEx>(), kernel, config);
}

} // namespace

std::string detail::dim_text(const Dim3& size) {
    return text("{} x {} x {}", size.x, size.y, size.z);
}

bool detail::check_shape(const LaunchConfig& config) {
    const Dim3& grid = config.grid;
    const Dim3& block = config.block;
    if ((grid.x | grid.y | grid.z | block.x | block.y | block.z | config.shared_bytes) > INT_MAX) [[unlikely]]
        refuse("launch", text("{} is more than any device takes", shape_text(config)));
    if (block.x == 0 || block.y == 0 || block.z == 0) [[unlikely]]
        refuse_empty_block();
    return grid.x != 0 && grid.y != 0 && grid.z != 0;
}

void detail::fail_launch(sys::Result result, const char* function, const KernelBase& kernel,
                         const LaunchConfig& config) {
    const ContextSwitch current(Access::anchor(kernel).context);
    const auto* const known = dynamic_cast<const KernelResource*>(Access::anchor(kernel).resource);
    std::string details =
        text("The launch was of {} with {}.", known != nullptr ? known->name : "a kernel", shape_text(config));
    if (result == sys::error_invalid_cluster_size)
        details += text(" Its clusters were of {} blocks; see max_cluster_size().", dim_text(config.cluster));
    int threads = 0;
    int shared = 0;
    if (result == sys::error_invalid_value &&
        try_call<&Driver::FuncGetAttribute>(&threads, sys::func_attribute_max_threads_per_block, kernel.native()) ==
            0 &&
        try_call<&Driver::FuncGetAttribute>(&shared, sys::func_attribute_max_dynamic_shared_size_bytes,
                                            kernel.native()) == 0)
        details += text(" The kernel takes at most {} threads a block and {} (see allow_shared_bytes()), and a grid at "
                        "most 65535 blocks along y and z.",
                        threads, size_text(shared));
    fail(result, function, details);
}

void StreamBase::submit(const KernelBase& kernel, const LaunchConfig& config, void** pointers, void** extra) const {
    require_usable(*this);
    if (Access::anchor(kernel).context != anchor_.context) [[unlikely]] {
        require_usable(kernel);
        refuse("launch", "the kernel and the stream belong to different contexts", sys::error_invalid_handle);
    }
    if (!check_shape(config))
        return;
    if (this_thread.capture != nullptr) [[unlikely]]
        this_thread.capture->keep_alive(Retained<>::retain(Access::anchor(kernel).resource));

    if (has_attributes(config)) [[unlikely]]
        return launch_with_attributes(*this, kernel, config, pointers, extra);
    if (config.cooperative) [[unlikely]] {
        context().device().require(Feature::cooperative_launch);
        return launch_with<&Driver::LaunchCooperativeKernel>(*this, kernel, config, pointers);
    }
    launch_with<&Driver::LaunchKernel>(*this, kernel, config, pointers, extra);
}

void StreamBase::launch_indirect(KernelRef kernel, const LaunchConfig& config, std::span<void* const> arguments) const {
    KernelResource::of(kernel)->check_count(arguments.size());
    for (std::size_t index = 0; index < arguments.size(); ++index)
        if (arguments[index] == nullptr)
            refuse("launch", text("the pointer to argument {} is null", index + 1));
    submit(kernel, config, const_cast<void**>(arguments.data()), nullptr);
}

} // namespace latecu
