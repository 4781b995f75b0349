// The attributes and the occupancy of kernels.
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/kernel/modules.hpp"

#include <climits>
#include <utility>

namespace latecu::emulator {
namespace {

// Nothing is compiled, so every kernel is said to use this many registers: too few to limit occupancy.
constexpr int registers_per_thread = 32;
constexpr std::size_t portable_cluster_size = 8, largest_cluster_size = 16;

FunctionProperties properties_of(sys::Function function) {
    return get_function(function, nullptr)->properties;
}

void active_blocks(int* blocks, sys::Function function, int threads, std::size_t shared_bytes) {
    required(blocks) =
        static_cast<int>(properties_of(function).blocks_per_multiprocessor(std::max(threads, 0), shared_bytes));
}

void best_block_size(int* grid, int* block, sys::Function function, sys::OccupancyB2DSize shared_for,
                     std::size_t shared_bytes, int max_threads) {
    const FunctionProperties properties = properties_of(function);
    require(grid && block && max_threads >= 0, "a pointer argument is null, or the limit is negative");
    const int allowed = properties.attribute(sys::func_attribute_max_threads_per_block);
    *grid = *block = 0;
    for (int threads = max_threads > 0 ? std::min(max_threads, allowed) : allowed; threads > 0;
         threads = (threads - 1) / 32 * 32) {
        if (shared_for) {
            const Unlocked unlocked;
            this_call().in_driver_call = false;
            shared_bytes = shared_for(threads);
            this_call().in_driver_call = true;
        }
        const auto blocks = static_cast<int>(properties.resident_blocks(threads, shared_bytes));
        if (blocks * threads > *grid * *block) {
            *grid = blocks;
            *block = threads;
        }
    }
}

void model_occupancy(Model& cu) {
    cu.OccupancyMaxActiveBlocksPerMultiprocessor = active_blocks;
    cu.OccupancyMaxActiveBlocksPerMultiprocessorWithFlags = [](int* blocks, sys::Function function, int threads,
                                                               std::size_t shared_bytes, unsigned flags) {
        require(flags <= sys::occupancy_disable_caching_override, "unknown flags");
        active_blocks(blocks, function, threads, shared_bytes);
    };
    cu.OccupancyMaxPotentialBlockSize = best_block_size;
    cu.OccupancyMaxPotentialBlockSizeWithFlags = [](int* grid, int* block, sys::Function function,
                                                    sys::OccupancyB2DSize shared_for, std::size_t shared_bytes,
                                                    int max_threads, unsigned) {
        best_block_size(grid, block, function, shared_for, shared_bytes, max_threads);
    };
    cu.OccupancyAvailableDynamicSMemPerBlock = [](std::size_t* bytes, sys::Function function, int blocks, int threads) {
        const FunctionProperties properties = properties_of(function);
        const Device& gpu = *properties.device;
        require(blocks > 0 && threads > 0 &&
                    std::cmp_less_equal(blocks, properties.blocks_per_multiprocessor(threads, 0)),
                "so many blocks of that size do not fit on a multiprocessor");
        const std::size_t share = gpu.limit(sys::device_attribute_max_shared_memory_per_multiprocessor) / blocks -
                                  gpu.limit(sys::device_attribute_reserved_shared_memory_per_block) -
                                  properties.signature.shared_bytes;
        required(bytes) = std::min(share, properties.limit(sys::func_attribute_max_dynamic_shared_size_bytes));
    };
}

} // namespace

int FunctionProperties::attribute(sys::FunctionAttribute which) const {
    require(driver_version() >= 11080 || which <= sys::func_attribute_preferred_shared_memory_carveout,
            "this version of the driver has no such function attribute");
    for (const AttributeValues* set : {static_cast<const AttributeValues*>(settings.get()), inherited_settings.get()})
        if (set && set->contains(which))
            return set->at(which);
    const auto shared = static_cast<int>(std::min<std::size_t>(signature.shared_bytes, INT_MAX));
    switch (which) {
    case sys::func_attribute_max_threads_per_block:
        return static_cast<int>(
            std::min(signature.max_threads, device->limit(sys::device_attribute_max_threads_per_block)));
    case sys::func_attribute_shared_size_bytes:
        return shared;
    case sys::func_attribute_const_size_bytes: {
        std::size_t total = 0;
        if (code->program())
            for (const ptx::Variable& variable : code->program()->module().variables)
                total += variable.space == ptx::Space::constant ? variable.size : 0;
        return static_cast<int>(total);
    }
    case sys::func_attribute_local_size_bytes:
        return static_cast<int>(signature.local_bytes);
    case sys::func_attribute_num_regs:
        return registers_per_thread;
    case sys::func_attribute_ptx_version:
        return code->program() ? code->program()->module().target : device->architecture();
    case sys::func_attribute_binary_version:
        return device->architecture();
    case sys::func_attribute_max_dynamic_shared_size_bytes:
        return std::max(device->attribute(sys::device_attribute_max_shared_memory_per_block) - shared, 0);
    case sys::func_attribute_preferred_shared_memory_carveout:
        return -1;
    case sys::func_attribute_cluster_size_must_be_set:
        return signature.needs_cluster;
    case sys::func_attribute_required_cluster_width:
        return static_cast<int>(signature.required_cluster.x);
    case sys::func_attribute_required_cluster_height:
        return static_cast<int>(signature.required_cluster.y);
    case sys::func_attribute_required_cluster_depth:
        return static_cast<int>(signature.required_cluster.z);
    default:
        require(which >= 0 && which < sys::func_attribute_max, "there is no such function attribute");
        return 0;
    }
}

void FunctionProperties::set_attribute(sys::FunctionAttribute which, int value) const {
    const int present = attribute(which);
    if (which == sys::func_attribute_max_dynamic_shared_size_bytes)
        require(value >= 0 && value + signature.shared_bytes <=
                                  device->limit(sys::device_attribute_max_shared_memory_per_block_optin),
                "the device has not so much shared memory for a block");
    else if (which == sys::func_attribute_preferred_shared_memory_carveout)
        require(value >= -1 && value <= 100, "the carveout is a percentage, or -1");
    else if (which == sys::func_attribute_cluster_scheduling_policy_preference)
        require(value >= 0 && value <= sys::cluster_scheduling_policy_load_balancing, "there is no such policy");
    else if (which >= sys::func_attribute_required_cluster_width &&
             which <= sys::func_attribute_required_cluster_depth && signature.required_cluster.count() != 0)
        require(value == present, "the kernel was compiled for another size of cluster");
    else
        require(which >= sys::func_attribute_required_cluster_width && value >= 0,
                "this attribute cannot be set to that");
    (*settings)[which] = value;
}

std::size_t FunctionProperties::limit(sys::FunctionAttribute which) const {
    return static_cast<std::size_t>(attribute(which));
}

std::size_t FunctionProperties::blocks_per_multiprocessor(std::size_t threads, std::size_t shared_bytes) const {
    const Device& gpu = *device;
    require(threads > 0, "a block has no threads");
    if (threads > limit(sys::func_attribute_max_threads_per_block) ||
        shared_bytes > limit(sys::func_attribute_max_dynamic_shared_size_bytes))
        return 0;
    const std::size_t shared =
        shared_bytes + signature.shared_bytes + gpu.limit(sys::device_attribute_reserved_shared_memory_per_block);
    return std::min(
        {gpu.limit(sys::device_attribute_max_blocks_per_multiprocessor),
         gpu.limit(sys::device_attribute_max_threads_per_multiprocessor) / round_up(threads, 32),
         gpu.limit(sys::device_attribute_max_shared_memory_per_multiprocessor) / std::max<std::size_t>(shared, 1)});
}

std::size_t FunctionProperties::resident_blocks(std::size_t threads, std::size_t shared_bytes) const {
    return blocks_per_multiprocessor(threads, shared_bytes) * device->limit(sys::device_attribute_multiprocessor_count);
}

std::size_t FunctionProperties::max_blocks_in_cluster() const {
    device->require_feature(sys::device_attribute_cluster_launch);
    return attribute(sys::func_attribute_non_portable_cluster_size_allowed) ? largest_cluster_size
                                                                            : portable_cluster_size;
}

void model_functions(Model& cu) {
    model_occupancy(cu);

    cu.FuncGetAttribute = [](int* value, sys::FunctionAttribute attribute, sys::Function function) {
        required(value) = get<Function>(function)->properties.attribute(attribute);
    };
    cu.FuncSetAttribute = [](sys::Function function, sys::FunctionAttribute attribute, int value) {
        get<Function>(function)->properties.set_attribute(attribute, value);
    };
    cu.FuncSetCacheConfig = [](sys::Function function, sys::FuncCache config) {
        get<Function>(function);
        require(config >= 0 && config <= sys::func_cache_prefer_equal, "unknown cache configuration");
    };
    cu.FuncSetSharedMemConfig = [](sys::Function function, sys::Sharedconfig config) {
        get<Function>(function);
        require(config >= 0 && config <= sys::shared_mem_config_eight_byte_bank_size, "unknown bank size");
    };
    // Every function is loaded with its module.
    cu.FuncLoad = [](sys::Function function) { get<Function>(function); };
    cu.FuncIsLoaded = [](sys::FunctionLoadingState* state, sys::Function function) {
        get<Function>(function);
        required(state) = sys::function_loading_state_loaded;
    };
}

} // namespace latecu::emulator
