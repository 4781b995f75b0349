// Launches: their checks, and the running of the host functions that stand in for kernels.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/kernel/modules.hpp"

#include <cstring>
#include <span>
#include <utility>

namespace latecu::sim {
namespace {

struct HostKernels : std::map<std::string, std::shared_ptr<HostKernel>> {};

std::size_t volume(Xyz size) {
    return times(std::size_t{size.x} * size.y, size.z);
}

bool same(Xyz a, Xyz b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

Xyz checked_cluster(const Launch& launch, const Traits& traits) {
    const auto required_side = [&](sys::FunctionAttribute side) {
        return static_cast<unsigned>(traits.attribute(side));
    };
    const Xyz required = level() < 11080 ? Xyz{}
                                         : Xyz{required_side(sys::func_attribute_required_cluster_width),
                                               required_side(sys::func_attribute_required_cluster_height),
                                               required_side(sys::func_attribute_required_cluster_depth)};
    const Xyz cluster = same(launch.cluster, {}) ? required : launch.cluster;
    if (same(cluster, {}) && !traits.signature.needs_cluster)
        return {1, 1, 1};
    require(volume(cluster) > 0 && volume(cluster) <= traits.most_blocks_in_cluster() &&
                (same(required, {}) || same(required, cluster)) && launch.grid.x % cluster.x == 0 &&
                launch.grid.y % cluster.y == 0 && launch.grid.z % cluster.z == 0,
            sys::error_invalid_cluster_size,
            "the cluster is empty, too large, not the kernel's, or does not tile the grid");
    return cluster;
}

void check_shape(const Launch& launch, const Traits& traits) {
    const Device& gpu = *traits.device;
    const Xyz grid = launch.grid, block = launch.block;
    require(grid.x > 0 && grid.y > 0 && grid.z > 0 && volume(block) > 0, "the grid or the block is empty");
    require(grid.x <= gpu.limit(sys::device_attribute_max_grid_dim_x) &&
                grid.y <= gpu.limit(sys::device_attribute_max_grid_dim_y) &&
                grid.z <= gpu.limit(sys::device_attribute_max_grid_dim_z),
            "the grid is larger than the device allows");
    require(block.x <= gpu.limit(sys::device_attribute_max_block_dim_x) &&
                block.y <= gpu.limit(sys::device_attribute_max_block_dim_y) &&
                block.z <= gpu.limit(sys::device_attribute_max_block_dim_z) &&
                volume(block) <= traits.limit(sys::func_attribute_max_threads_per_block),
            "the block is larger than the device or the kernel allows");
    require(same(traits.signature.required_block, {}) || same(traits.signature.required_block, block),
            "the block is not the one that the kernel requires");
    require(launch.shared_bytes <= traits.limit(sys::func_attribute_max_dynamic_shared_size_bytes),
            "there is more dynamic shared memory than the kernel's attribute allows");
    checked_cluster(launch, traits);
    if (launch.cooperative) {
        gpu.require_feature(sys::device_attribute_cooperative_launch);
        require(volume(grid) <= traits.resident_blocks(volume(block), launch.shared_bytes),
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
                size = need(static_cast<const std::size_t*>(item[1]));
            else
                refuse(sys::error_invalid_value, "unknown item among the extra launch options");
        }
        require(size >= packed.size() && (block || packed.empty()), "the block of arguments is too short");
        require(size <= round_up(packed.size(), 16), sys::error_launch_out_of_resources,
                "the block of arguments is too long");
        std::copy_n(block, packed.size(), packed.begin());
        return packed;
    }
    for (std::size_t i = 0; i < signature.slots.size(); ++i) {
        require(launch.arguments && launch.arguments[i], "an argument is missing");
        std::memcpy(&packed[signature.slots[i].offset], launch.arguments[i], signature.slots[i].size);
    }
    return packed;
}

std::shared_ptr<HostKernel> host_kernel_for(const Function& function) {
    auto kernel = find_host_kernel(function.name);
    if (!kernel)
        refuse(sys::error_not_supported,
               "PTX is not interpreted, and sim::register_kernel has not named \"" + function.name + "\"");
    const auto& slots = function.traits.signature.slots;
    if (!std::equal(slots.begin(), slots.end(), kernel->parameters, kernel->parameters + kernel->parameter_count,
                    [](const Slot& slot, const detail::Parameter& parameter) { return slot.size == parameter.size; }))
        refuse(sys::error_invalid_value,
               "\"" + function.name + "\" was registered with other parameters than its module declares");
    return kernel;
}

// A launch with everything that it will need, however long it waits and however often a graph repeats it.
class PreparedLaunch {
public:
    PreparedLaunch(const Launch& launch, std::shared_ptr<Function> function)
        : function_(std::move(function)), kernel_(host_kernel_for(*function_)), launch_(launch),
          packed_(copy_arguments(launch, function_->traits.signature)) {
        for (const Slot& slot : function_->traits.signature.slots) {
            if (kernel_->parameters[arguments_.size()].is_pointer)
                note_pointer(&packed_[slot.offset]);
            arguments_.push_back(&packed_[slot.offset]);
        }
        for (const auto& [name, id] : function_->module->references)
            references_[name] = static_cast<const Binding&>(*find_object(id)).sampler;
        launch_.arguments = arguments_.data();
        launch_.extra = nullptr;
    }

    /// The launch, with its own copy of the arguments.
    const Launch& launch() const { return launch_; }

    void run() const {
        function_->require_usable();
        for (const auto& allocation : pointees_) {
            require(allocation != nullptr, sys::error_illegal_address, "an argument points to pageable host memory");
            allocation->require_usable();
            require(is_reachable(*allocation, *function_->context), sys::error_illegal_address,
                    "an argument points to memory that this device has not been given access to");
        }
        const Run run{{launch_.grid, launch_.block, launch_.shared_bytes, arguments_.data(), find_global,
                       sample_texture, locate_texel},
                      this};
        sys::Result result = sys::success;
        {
            const Unlocked unlocked;
            this_call().in_user_code = true;
            result = kernel_->run(kernel_->callable, &run);
            this_call().in_user_code = false;
        }
        if (result != sys::success)
            refuse(result, run.trouble.empty() ? "it trapped or threw an exception" : run.trouble);
    }

private:
    struct Run : detail::KernelRun {
        const PreparedLaunch* launch;
        mutable std::string trouble;
    };

    // A bad pointer would crash the test, so it is made a fault whether or not the kernel uses it.
    void note_pointer(const std::byte* argument) {
        const void* pointer = nullptr;
        std::memcpy(&pointer, argument, sizeof pointer);
        if (!pointer)
            return;
        auto allocation = find_allocation(address_of(pointer));
        if (const auto before = find_allocation(address_of(pointer) - 1); before && !(allocation && allocation->alive))
            allocation = before; // It may be the end of a range.
        if (allocation || !function_->traits.device->attribute(sys::device_attribute_pageable_memory_access))
            pointees_.push_back(allocation);
    }

    // Runs a request from the kernel. Whatever is wrong with one, on a GPU it would be a bad address.
    template <class Body>
    static sys::Result serve(const detail::KernelRun* given, Body body) {
        const Run& run = static_cast<const Run&>(*given);
        return control([&] {
            try {
                body(*run.launch);
            } catch (const Refusal& refusal) {
                refuse(sys::error_illegal_address, run.trouble = refusal.why);
            }
        });
    }

    template <class Kind>
    const Sampler& sampler(Image image) const {
        if (image.reference) {
            require(references_.contains(image.reference), "the module declares no such reference");
            return references_.at(image.reference);
        }
        const auto object = find<Kind>(image.object);
        require(object && object->context == function_->context,
                "its texture or surface has been destroyed, or belongs to another context");
        return object->sampler;
    }

    static sys::Result find_global(const detail::KernelRun* run, const char* name, void** address) {
        return serve(run, [&](const PreparedLaunch& self) {
            *address = get_variable(*self.function_->module, name).storage.get();
        });
    }

    static sys::Result sample_texture(const detail::KernelRun* run, Image texture, const Coordinates* at,
                                      std::uint32_t* channels) {
        return serve(run,
                     [&](const PreparedLaunch& self) { sample(self.sampler<TextureObject>(texture), *at, channels); });
    }

    static sys::Result locate_texel(const detail::KernelRun* run, Image surface, Xyz position, std::size_t size,
                                    void** address) {
        return serve(run, [&](const PreparedLaunch& self) {
            *address = locate(self.sampler<SurfaceObject>(surface), position, size);
        });
    }

    std::shared_ptr<Function> function_;
    std::shared_ptr<HostKernel> kernel_;
    Launch launch_;
    std::vector<std::byte> packed_;
    std::vector<void*> arguments_;
    std::vector<std::shared_ptr<Allocation>> pointees_; // Null for pageable memory.
    std::map<std::string, Sampler> references_;         // As they were bound at the launch.
};

void launch_on(sys::Stream where, const Launch& launch) {
    const auto stream = get_stream(where);
    submit(*stream, launch_work(launch, stream->context));
    // These may fire while the kernel runs, but need not before it ends.
    for (const auto& [id, value] : launch.attributes) {
        if (id == sys::launch_attribute_programmatic_event)
            record_event(value.programmaticEvent.event, where);
        else if (id == sys::launch_attribute_launch_completion_event)
            record_event(value.launchCompletionEvent.event, where);
    }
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

} // namespace

HostKernel::~HostKernel() {
    add_finalizer([function = destroy, object = callable] { function(object); });
}

Signature HostKernel::signature() const {
    Signature signature;
    for (const detail::Parameter& parameter : std::span(parameters, parameter_count))
        signature.add_parameter(parameter.size, parameter.alignment);
    return signature;
}

std::shared_ptr<HostKernel> find_host_kernel(const std::string& name) {
    const auto found = the<HostKernels>().find(name);
    return found == the<HostKernels>().end() ? nullptr : found->second;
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
        break;
    default:
        refuse(sys::error_not_supported, "launch attribute " + std::to_string(id) + " is not modelled");
    }
}

Work launch_work(const Launch& launch, const std::shared_ptr<Context>& context) {
    const auto function = get_function(launch.function, context);
    require(!context || function->context == context, sys::error_invalid_handle,
            "the kernel and the stream belong to different contexts");
    check_shape(launch, function->traits);
    const auto prepared = std::make_shared<const PreparedLaunch>(launch, function);
    return {.type = sys::graph_node_type_kernel,
            .label = "kernel " + function->name,
            .run = [prepared] { prepared->run(); },
            .launch = {prepared, &prepared->launch()}};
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
        const Launch launch = read_config(need(config), function, arguments, extra);
        launch_on(config->hStream, launch);
    };
    cu.OccupancyMaxActiveClusters = [](int* clusters, sys::Function function, const sys::LaunchConfig* config) {
        const Traits traits = get_function(function, nullptr)->traits;
        const Launch launch = read_config(need(config), function, nullptr, nullptr);
        need(clusters) = static_cast<int>(traits.resident_blocks(volume(launch.block), launch.shared_bytes) /
                                          volume(checked_cluster(launch, traits)));
    };
}

void control_kernels(detail::Controls& controls) {
    controls.register_kernel = [](const char* name, const detail::HostKernel* kernel) {
        return control([&] {
            the<HostKernels>()[name] = std::make_shared<HostKernel>(*kernel);
            run_finalizers();
        });
    };
}

} // namespace latecu::sim
