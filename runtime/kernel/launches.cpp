#include "runtime/kernel/launches.hpp"

#include "runtime/core/start.hpp"
#include "runtime/kernel/symbols.hpp"

#include <algorithm>
#include <climits>
#include <span>
#include <vector>

namespace latecu::runtime {
namespace {

/// A ring, so that it needs no destructor, which would keep a plugin loaded. If a launch's argument throws, its
/// configuration is never popped, and is overwritten in time.
struct ConfigurationStack {
    static constexpr unsigned max_depth = 32;

    CallConfiguration entries[max_depth];
    unsigned next;
    unsigned depth;
};

constinit thread_local ConfigurationStack stack{};

/// The driver takes 32 bits. What does not fit must be refused, and not cut short.
unsigned shared_bytes_of(size_t bytes) {
    return static_cast<unsigned>(std::min<size_t>(bytes, UINT_MAX));
}

bool fits_device(dim3 grid, dim3 block) {
    const auto fits = [device = current_device()](unsigned long long size, sys::DeviceAttribute limit) {
        return size != 0 && size <= static_cast<unsigned>(get(&Driver::DeviceGetAttribute, limit, device));
    };
    return fits(grid.x, sys::device_attribute_max_grid_dim_x) && fits(grid.y, sys::device_attribute_max_grid_dim_y) &&
           fits(grid.z, sys::device_attribute_max_grid_dim_z) && fits(block.x, sys::device_attribute_max_block_dim_x) &&
           fits(block.y, sys::device_attribute_max_block_dim_y) &&
           fits(block.z, sys::device_attribute_max_block_dim_z) &&
           fits(1ULL * block.x * block.y * block.z, sys::device_attribute_max_threads_per_block);
}

/// CUDA 12 has a code of its own for a grid or a block of the wrong size.
void check_launch(cudaError_t code, dim3 grid, dim3 block) {
    require(code != cudaErrorInvalidValue || cuda_major != 12 || fits_device(grid, block),
            cudaErrorInvalidConfiguration);
    check(code);
}

} // namespace

void push_configuration(const CallConfiguration& configuration) noexcept {
    stack.entries[stack.next++ % ConfigurationStack::max_depth] = configuration;
    stack.depth = std::min(stack.depth + 1, ConfigurationStack::max_depth);
}

const CallConfiguration* pop_configuration() noexcept {
    if (stack.depth == 0)
        return nullptr;
    --stack.depth;
    return &stack.entries[--stack.next % ConfigurationStack::max_depth];
}

void launch(sys::Kernel kernel, const CallConfiguration& configuration, void** arguments) {
    const auto& [grid, block, shared_bytes, stream] = configuration;
    check_launch(try_call(&Driver::LaunchKernel, kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                          shared_bytes_of(shared_bytes), stream, arguments, nullptr),
                 grid, block);
}

sys::LaunchConfig launch_config(const cudaLaunchConfig_t& config) {
    const auto& [grid, block, shared_bytes, stream, attributes, count] = config;
    return {grid.x,
            grid.y,
            grid.z,
            block.x,
            block.y,
            block.z,
            shared_bytes_of(shared_bytes),
            stream,
            twin<sys::LaunchAttribute*>(attributes),
            count};
}

void cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                      cudaStream_t stream) {
    launch(kernel_of(function), {grid, block, shared_bytes, stream}, arguments);
}

void cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments,
                         cudaStream_t default_stream) {
    sys::LaunchConfig converted = launch_config(required(config));
    if (converted.hStream == nullptr)
        converted.hStream = default_stream;
    check_launch(try_call(&Driver::LaunchKernelEx, &converted, kernel_of(function), arguments, nullptr),
                 config->gridDim, config->blockDim);
}

void cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                                 cudaStream_t stream) {
    check_launch(try_call(&Driver::LaunchCooperativeKernel, kernel_of(function), grid.x, grid.y, grid.z, block.x,
                          block.y, block.z, shared_bytes_of(shared_bytes), stream, arguments),
                 grid, block);
}

void cudaLaunchCooperativeKernelMultiDevice(cuda12::cudaLaunchParams* launches, unsigned count, unsigned flags) {
    require(launches != nullptr && count != 0 && count <= static_cast<unsigned>(device_count()));
    std::vector<sys::LaunchParams> converted;
    for (const auto& [function, grid, block, arguments, shared_bytes, stream] : std::span(launches, count)) {
        sys::Context context = nullptr;
        call(&Driver::StreamGetCtx, stream, &context);
        const ScopedContext scope(context);
        converted.push_back({function_of(function), grid.x, grid.y, grid.z, block.x, block.y, block.z,
                             shared_bytes_of(shared_bytes), stream, arguments});
    }
    call(&Driver::LaunchCooperativeKernelMultiDevice, converted.data(), count, flags);
}

} // namespace latecu::runtime
