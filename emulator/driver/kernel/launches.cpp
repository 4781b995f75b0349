// The launch functions: they check the grid, the block and the attributes, and copy the arguments.
#include "emulator/driver/kernel/launches.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/kernel/execution.hpp"

#include <span>
#include <utility>

namespace latecu::emulator {
namespace {

using ptx::Dimensions;

constexpr Dimensions none{0, 0, 0};

std::size_t volume(Dimensions size) {
    return checked_multiply(std::size_t{size.x} * size.y, size.z);
}

/// Nothing if neither the launch nor the kernel asks for clusters.
std::optional<Dimensions> checked_cluster(const Launch& launch, const FunctionProperties& properties) {
    const auto required_side = [&](sys::FunctionAttribute side) {
        return static_cast<unsigned>(properties.attribute(side));
    };
    const Dimensions required = driver_version() < 11080
                                    ? none
                                    : Dimensions{required_side(sys::func_attribute_required_cluster_width),
                                                 required_side(sys::func_attribute_required_cluster_height),
                                                 required_side(sys::func_attribute_required_cluster_depth)};
    const Dimensions cluster = launch.cluster == none ? required : launch.cluster;
    if (cluster == none && !properties.signature.needs_cluster)
        return std::nullopt;
    const std::size_t most = std::min(properties.max_blocks_in_cluster(), properties.signature.max_cluster_blocks);
    const auto fits = [](unsigned side, unsigned kernels_side, unsigned grids_side) {
        return side > 0 && (kernels_side == 0 || side == kernels_side) && grids_side % side == 0;
    };
    require(fits(cluster.x, required.x, launch.grid.x) && fits(cluster.y, required.y, launch.grid.y) &&
                fits(cluster.z, required.z, launch.grid.z) && volume(cluster) <= most,
            sys::error_invalid_cluster_size,
            "the cluster is empty, too large, not the kernel's, or does not tile the grid");
    return cluster;
}

void check_shape(const Launch& launch, const FunctionProperties& properties) {
    const Device& gpu = *properties.device;
    const Dimensions grid = launch.grid, block = launch.block;
    require(grid.x > 0 && grid.y > 0 && grid.z > 0, "the grid is empty");
    require(grid.x <= gpu.limit(sys::device_attribute_max_grid_dim_x) &&
                grid.y <= gpu.limit(sys::device_attribute_max_grid_dim_y) &&
                grid.z <= gpu.limit(sys::device_attribute_max_grid_dim_z),
            "the grid is larger than the device allows");
    check_block(block, properties);
    require(properties.signature.required_block.value_or(block) == block,
            "the block is not the one that the kernel requires");
    check_dynamic_shared(launch.shared_bytes, properties);
    require(properties.signature.shared_bytes <= gpu.limit(sys::device_attribute_max_shared_memory_per_block),
            sys::error_launch_out_of_resources, "the kernel has more static shared memory than a block can");
    if (launch.cooperative) {
        gpu.require_feature(sys::device_attribute_cooperative_launch);
        require(volume(grid) <= properties.resident_blocks(volume(block), launch.shared_bytes),
                sys::error_cooperative_launch_too_large, "the blocks of a cooperative launch must all fit at once");
    }
}

std::vector<std::byte> copy_arguments(const Launch& launch, const Signature& signature) {
    std::vector<std::byte> packed(signature.parameter_bytes());
    require(!launch.arguments || !launch.extra, "the arguments were given both as a list and as a block");
    if (launch.extra) {
        const std::byte* block = nullptr;
        std::size_t size = 0;
        for (void** item = launch.extra; *item != sys::launch_param_end(); item += 2) {
            if (*item == sys::launch_param_buffer_pointer())
                block = static_cast<const std::byte*>(item[1]);
            else if (*item == sys::launch_param_buffer_size())
                size = required(static_cast<const std::size_t*>(item[1]));
            else
                refuse(sys::error_invalid_value, "unknown item among the extra launch options");
        }
        const std::size_t wanted = signature.given_bytes();
        require(size >= wanted && (block || wanted == 0), "the block of arguments is too short");
        require(size <= round_up(wanted, 16), sys::error_launch_out_of_resources, "the block of arguments is too long");
        for (const KernelParameter& parameter : signature.parameters)
            std::copy_n(block + parameter.given_offset, parameter.size, packed.data() + parameter.offset);
        return packed;
    }
    for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
        require(launch.arguments && launch.arguments[i], "an argument is missing");
        std::copy_n(static_cast<const std::byte*>(launch.arguments[i]), signature.parameters[i].size,
                    packed.data() + signature.parameters[i].offset);
    }
    return packed;
}

std::shared_ptr<const PreparedLaunch> prepare(const Launch& launch, const std::shared_ptr<Function>& function) {
    const Signature& signature = function->properties.signature;
    const auto prepared =
        std::make_shared<PreparedLaunch>(PreparedLaunch{function, launch, copy_arguments(launch, signature)});
    for (const KernelParameter& parameter : signature.parameters)
        prepared->arguments.push_back(prepared->packed.data() + parameter.offset);
    prepared->launch.arguments = prepared->arguments.data();
    prepared->launch.extra = nullptr;
    prepared->launch.context = handle(*function->context);
    prepared->cluster = checked_cluster(launch, function->properties);
    for (const auto& [name, id] : function->module->references)
        prepared->references[id] = static_cast<const Binding&>(*find_object(id)).sampler;
    return prepared;
}

template <class Kind, class Reference>
const Sampler* find_sampler(const PreparedLaunch& prepared, Id which) {
    const auto object = find_binding_in_use(which);
    if (dynamic_cast<const Reference*>(object.get()) && prepared.references.contains(which))
        return &prepared.references.at(which);
    const auto* binding = dynamic_cast<const Kind*>(object.get());
    return binding && binding->context == prepared.function->context ? &binding->sampler : nullptr;
}

constexpr const char* no_references = "a kernel that uses a texture or surface reference cannot be in a graph";

bool uses_references(const Launch& launch, const std::shared_ptr<Context>& context) {
    return get_function(launch.function, context)->properties.signature.uses_references;
}

Launch with_priority_of(const Stream& stream, Launch launch) {
    sys::LaunchAttributeValue value{};
    value.priority = stream.priority;
    launch.attributes.try_emplace(sys::launch_attribute_priority, value);
    return launch;
}

Launch read_config(const sys::LaunchConfig& config, sys::Function function, void** arguments, void** extra) {
    Launch launch{function,
                  {config.gridDimX, config.gridDimY, config.gridDimZ},
                  {config.blockDimX, config.blockDimY, config.blockDimZ},
                  config.sharedMemBytes,
                  arguments,
                  extra};
    require(config.attrs || config.numAttrs == 0, "the launch attributes are null");
    for (const sys::LaunchAttribute& attribute : std::span(config.attrs, config.numAttrs))
        apply_attribute(launch, attribute.id, attribute.value);
    return launch;
}

struct ClusterOccupancy {
    std::size_t max_blocks = 0, active_clusters = 0;
};

ClusterOccupancy cluster_occupancy(sys::Function function, const sys::LaunchConfig* config) {
    const FunctionProperties properties = get_function(function, nullptr)->properties;
    const Launch launch = read_config(required(config), function, nullptr, nullptr);
    const std::size_t max_blocks = properties.max_blocks_in_cluster();
    require(volume(launch.grid) > 0, "the grid is empty");
    const std::optional<Dimensions> cluster = checked_cluster(launch, properties);
    const std::size_t blocks = properties.resident_blocks(volume(launch.block), launch.shared_bytes);
    if (blocks == 0)
        return {};
    // The CPU device can hold a whole cluster however few multiprocessors it has.
    return {max_blocks, cluster ? std::max<std::size_t>(blocks / volume(*cluster), 1) : 0};
}

} // namespace

const Sampler* PreparedLaunch::texture(Id which) const {
    return find_sampler<TextureObject, TextureReference>(*this, which);
}

const Sampler* PreparedLaunch::surface(Id which) const {
    return find_sampler<SurfaceObject, SurfaceReference>(*this, which);
}

void check_block(Dimensions block, const FunctionProperties& properties) {
    const Device& gpu = *properties.device;
    require(block.x > 0 && block.y > 0 && block.z > 0, "the block is empty");
    require(block.x <= gpu.limit(sys::device_attribute_max_block_dim_x) &&
                block.y <= gpu.limit(sys::device_attribute_max_block_dim_y) &&
                block.z <= gpu.limit(sys::device_attribute_max_block_dim_z) &&
                volume(block) <= properties.limit(sys::func_attribute_max_threads_per_block),
            "the block is larger than the device or the kernel allows");
}

void check_dynamic_shared(std::size_t bytes, const FunctionProperties& properties) {
    require(bytes <= properties.limit(sys::func_attribute_max_dynamic_shared_size_bytes),
            "there is more dynamic shared memory than the kernel's attribute allows");
}

void apply_attribute(Launch& launch, sys::LaunchAttributeID id, const sys::LaunchAttributeValue& value) {
    launch.attributes[id] = value;
    switch (id) {
    case sys::launch_attribute_cooperative:
        launch.cooperative = value.cooperative != 0;
        break;
    case sys::launch_attribute_cluster_dimension:
        launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
        break;
    case sys::launch_attribute_programmatic_event: // The launch records these.
    case sys::launch_attribute_launch_completion_event:
    case sys::launch_attribute_ignore: // These affect only speed.
    case sys::launch_attribute_access_policy_window:
    case sys::launch_attribute_cluster_scheduling_policy_preference:
    case sys::launch_attribute_programmatic_stream_serialization:
    case sys::launch_attribute_priority:
    case sys::launch_attribute_mem_sync_domain_map:
    case sys::launch_attribute_mem_sync_domain:
    case sys::launch_attribute_preferred_cluster_dimension:
    case sys::launch_attribute_preferred_shared_memory_carveout:
    case sys::launch_attribute_nvlink_util_centric_scheduling:
        break;
    case sys::launch_attribute_device_updatable_kernel_node:
        require(value.deviceUpdatableKernelNode.deviceUpdatable == 0, sys::error_not_supported,
                "CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE is not modelled");
        break;
    case sys::launch_attribute_portable_cluster_size_mode:
        refuse(sys::error_not_supported, "CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE is not modelled");
    case sys::launch_attribute_shared_memory_mode:
        refuse(sys::error_not_supported, "CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE is not modelled");
    default:
        refuse(sys::error_invalid_value, "launches have no attribute " + std::to_string(id));
    }
}

Work launch_work(const Launch& launch, const std::shared_ptr<Context>& context) {
    const auto function = get_function(launch.function, context);
    require(!context || function->context == context, sys::error_invalid_handle,
            "the kernel and the stream belong to different contexts");
    check_shape(launch, function->properties);
    const auto prepared = prepare(launch, function);
    auto run = personality().stand_in(prepared);
    return {.type = sys::graph_node_type_kernel,
            .label = "kernel " + function->name,
            .run = run ? std::move(run) : prepare_execution(prepared),
            .launch = {prepared, &prepared->launch},
            .fixed = {launch.cooperative}};
}

Work kernel_node_work(const Launch& launch, const std::shared_ptr<Context>& context) {
    require(!uses_references(launch, context), sys::error_not_supported, no_references);
    return launch_work(launch, context);
}

void launch_on(sys::Stream where, const Launch& launch) {
    const auto stream = get_stream(where);
    const InvalidateOnFailure guard(*stream);
    if (stream->capture && uses_references(launch, stream->context))
        fail_capture(*stream->capture, sys::error_stream_capture_unsupported, no_references);
    submit(*stream, launch_work(stream->capture ? with_priority_of(*stream, launch) : launch, stream->context));
    // These may fire while the kernel runs, but need not before it ends.
    for (const auto& [id, value] : launch.attributes) {
        if (id == sys::launch_attribute_programmatic_event)
            record_event(value.programmaticEvent.event, where);
        else if (id == sys::launch_attribute_launch_completion_event)
            record_event(value.launchCompletionEvent.event, where);
    }
    finish_launch(*stream);
}

void model_launches(Model& cu) {
    cu.LaunchKernel = [](sys::Function function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                         unsigned bz, unsigned shared_bytes, sys::Stream stream, void** arguments, void** extra) {
        launch_on(stream, {function, {gx, gy, gz}, {bx, by, bz}, shared_bytes, arguments, extra});
    };
    cu.LaunchCooperativeKernel = [](sys::Function function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                                    unsigned by, unsigned bz, unsigned shared_bytes, sys::Stream stream,
                                    void** arguments) {
        launch_on(stream, {function, {gx, gy, gz}, {bx, by, bz}, shared_bytes, arguments, nullptr, true});
    };
    cu.LaunchKernelEx = [](const sys::LaunchConfig* config, sys::Function function, void** arguments, void** extra) {
        const Launch launch = read_config(required(config), function, arguments, extra);
        launch_on(config->hStream, launch);
    };
    cu.OccupancyMaxActiveClusters = [](int* clusters, sys::Function function, const sys::LaunchConfig* config) {
        required(clusters) = static_cast<int>(cluster_occupancy(function, config).active_clusters);
    };
    cu.OccupancyMaxPotentialClusterSize = [](int* size, sys::Function function, const sys::LaunchConfig* config) {
        required(size) = static_cast<int>(cluster_occupancy(function, config).max_blocks);
    };
}

} // namespace latecu::emulator
