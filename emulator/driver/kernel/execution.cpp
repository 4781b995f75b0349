// Describes a launch to the executor, reserves its memory, and turns its faults into the driver's error codes.
#include "emulator/driver/kernel/execution.hpp"
#include "emulator/driver/kernel/memory_view.hpp"
#include "emulator/ptx/execution.hpp"
#include "support/demangle.hpp"

namespace latecu::emulator {
namespace {

// The error that a GPU gives. What would hang a GPU gives a timeout, and what a GPU would not notice gives a launch
// failure.
sys::Result code_for(ptx::Finding::Kind kind) {
    using Kind = ptx::Finding::Kind;
    switch (kind) {
    case Kind::unsupported:
        return sys::error_not_supported;
    case Kind::invalid_launch:
        return sys::error_launch_out_of_resources;
    case Kind::illegal_address:
    case Kind::stack_overflow:
        return sys::error_illegal_address;
    case Kind::out_of_memory:
        return sys::error_out_of_memory;
    case Kind::misaligned:
        return sys::error_misaligned_address;
    case Kind::illegal_instruction:
        return sys::error_illegal_instruction;
    case Kind::assertion:
        return sys::error_assert;
    case Kind::deadlock:
    case Kind::budget:
        return sys::error_launch_timeout;
    default:
        return sys::error_launch_failed;
    }
}

// A finding quotes kernels and variables as the PTX names them.
std::string in_source_names(std::string text) {
    for (std::size_t start = 0; (start = text.find("'_Z", start)) != text.npos;) {
        ++start;
        const std::size_t size = text.find('\'', start) - start;
        text.replace(start, size, detail::demangle(text.substr(start, size)));
    }
    return text;
}

ptx::Launch describe(const PreparedLaunch& prepared) {
    // A hand-written grid barrier that works on a large GPU should work here, however few cores the host has.
    constexpr std::size_t multiprocessors_of_large_gpu = 132;
    const FunctionProperties& properties = prepared.function->properties;
    const Launch& launch = prepared.launch;
    const std::size_t each = properties.blocks_per_multiprocessor(launch.block.count(), launch.shared_bytes);
    const std::size_t multiprocessors = properties.device->limit(sys::device_attribute_multiprocessor_count);
    return {.grid = launch.grid,
            .block = launch.block,
            .dynamic_shared_bytes = static_cast<std::uint32_t>(launch.shared_bytes),
            .parameters = prepared.packed,
            .variables = prepared.function->module->addresses,
            .cluster = prepared.cluster.value_or(ptx::Dimensions{}),
            .is_explicit_cluster = prepared.cluster.has_value(),
            .is_cooperative = launch.cooperative,
            .resident_blocks = static_cast<std::uint32_t>(each * multiprocessors),
            .max_resident_blocks = static_cast<std::uint32_t>(each * multiprocessors_of_large_gpu),
            .multiprocessors = static_cast<std::uint32_t>(multiprocessors)};
}

/// Adds the settings that may change between the making of a graph's node and its launches.
ptx::Launch with_current_settings(ptx::Launch launch, Context& context) {
    launch.stack_bytes = context.limit(sys::limit_stack_size);
    personality().configure_launch(launch);
    return launch;
}

/// A launch that has been accepted, with the memory that it cannot run without.
struct AcceptedLaunch {
    std::shared_ptr<const PreparedLaunch> prepared;
    const ptx::DecodedKernel& code;
    ptx::Launch launch;
    std::size_t block_bytes;
    std::shared_ptr<BlockMemoryPool::Chunk> reserved;
};

// As on a GPU, a launch that the device has no memory for fails at once, and the context stays usable.
AcceptedLaunch accept(const std::shared_ptr<const PreparedLaunch>& prepared, const ptx::DecodedKernel& code) {
    Context& context = *prepared->function->context;
    const ptx::Launch launch = describe(*prepared);
    const ptx::MemoryNeeds needs = ptx::memory_needs(code, with_current_settings(launch, context));
    if (needs.uses_heap)
        heap_of(context);
    return {prepared, code, launch, needs.block_bytes, BlockMemoryPool::of(context)->reserve(needs, *context.device)};
}

class RunningKernel final : public RunningWork {
public:
    RunningKernel(const AcceptedLaunch& accepted, const ptx::Launch& launch, BlockMemoryLoan& block_memory)
        : launch_(launch), memory_view_(*accepted.prepared, block_memory),
          execution_(accepted.code, launch_, memory_view_) {}

    void run() {
        const Unlocked unlocked;
        personality().execute(execution_, launch_);
        execution_.finish();
    }

private:
    void cancel() override { execution_.cancel(); }
    bool uses(sys::Deviceptr address, std::size_t size) const override { return memory_view_.uses(address, size); }

    ptx::Launch launch_;
    KernelMemoryView memory_view_;
    ptx::Execution execution_;
};

void run(const AcceptedLaunch& accepted) {
    const Function& function = *accepted.prepared->function;
    function.require_usable();
    BlockMemoryLoan block_memory(*function.context, accepted.reserved, accepted.block_bytes);
    if (accepted.reserved)
        report_fault(); // It may have waited for its memory, and so missed being cancelled.
    ptx::Launch launch = with_current_settings(accepted.launch, *function.context);
    launch.number = ++function.context->launches;
    try {
        RunningKernel(accepted, launch, block_memory).run();
    } catch (const ptx::Fault& fault) {
        report_finding({.message = in_source_names(fault.what()), .code = code_for(fault.finding.kind)});
    }
}

} // namespace

std::function<void()> prepare_execution(const std::shared_ptr<const PreparedLaunch>& prepared) {
    const FunctionProperties& properties = prepared->function->properties;
    try {
        const ptx::DecodedKernel& code = properties.code->require_program().kernel(properties.signature.function);
        return [accepted = accept(prepared, code)] { run(accepted); };
    } catch (const ptx::Fault& fault) {
        refuse(code_for(fault.finding.kind), in_source_names(fault.what()));
    }
}

void Personality::execute(ptx::Execution& kernel, const ptx::Launch&) noexcept {
    ptx::Workspace workspace;
    kernel.work(workspace);
}

} // namespace latecu::emulator
