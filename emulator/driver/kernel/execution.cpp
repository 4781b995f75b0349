#include "emulator/driver/kernel/execution.hpp"
#include "emulator/driver/kernel/surroundings.hpp"
#include "emulator/ptx/execution.hpp"
#include "support/demangle.hpp"

namespace latecu::emulator {
namespace {

// What a GPU gives. Where it would hang, that is what its watchdog would; where it would carry on, a plain failure.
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
    const Function& function = *prepared.function;
    const Launch& launch = prepared.launch;
    const std::size_t resident = function.traits.resident_blocks(launch.block.count(), launch.shared_bytes);
    ptx::Launch described{.grid = launch.grid,
                          .block = launch.block,
                          .dynamic_shared_bytes = static_cast<std::uint32_t>(launch.shared_bytes),
                          .parameters = prepared.packed,
                          .variables = function.module->addresses,
                          .is_cooperative = launch.cooperative,
                          .resident_blocks = static_cast<std::uint32_t>(std::max<std::size_t>(resident, 1)),
                          .multiprocessors = static_cast<std::uint32_t>(std::max(
                              function.traits.device->attribute(sys::device_attribute_multiprocessor_count), 1)),
                          .stack_bytes = function.context->limit(sys::limit_stack_size)};
    described.number = ++function.context->launches;
    personality().tune(described);
    return described;
}

class RunningKernel final : public Running {
public:
    RunningKernel(const PreparedLaunch& prepared, const ptx::Code& code)
        : launch_(describe(prepared)), surroundings_(prepared), execution_(code, launch_, surroundings_) {}

    void run() {
        const Unlocked unlocked;
        personality().execute(execution_, launch_);
        execution_.finish();
    }

private:
    void cancel() override { execution_.cancel(); }
    bool uses(sys::Deviceptr address, std::size_t size) const override { return surroundings_.uses(address, size); }

    ptx::Launch launch_;
    Surroundings surroundings_;
    ptx::Execution execution_;
};

void run(const PreparedLaunch& prepared, const ptx::Code& code) {
    prepared.function->require_usable();
    try {
        RunningKernel(prepared, code).run();
    } catch (const ptx::Fault& fault) {
        const std::string finding = in_source_names(fault.what());
        personality().found(finding);
        set_fault(code_for(fault.finding.kind), finding);
    }
}

} // namespace

std::function<void()> prepare_execution(const std::shared_ptr<const PreparedLaunch>& prepared) {
    const Traits& traits = prepared->function->traits;
    // A kernel that takes no notice of its cluster runs as it would in none.
    require(!traits.signature.sees_cluster ||
                (prepared->launch.cluster.count() == 0 && traits.signature.required_cluster.count() == 0),
            sys::error_not_supported, "the kernel reads its cluster's registers, and clusters are not implemented");
    try {
        const ptx::Code& code = traits.code->require_program().kernel(traits.signature.function);
        return [prepared, &code] { run(*prepared, code); };
    } catch (const ptx::Fault& fault) {
        refuse(code_for(fault.finding.kind), in_source_names(fault.what()));
    }
}

void Personality::execute(ptx::Execution& kernel, const ptx::Launch&) noexcept {
    ptx::Workspace workspace;
    kernel.work(workspace);
}

} // namespace latecu::emulator
