// A kernel launch, from its description to the work that a stream runs.
#pragma once

#include "emulator/driver/kernel/modules.hpp"

namespace latecu::emulator {

/// One launch, as any of the ways of launching or making a kernel node describes it.
struct Launch {
    sys::Function function = nullptr;
    ptx::Dimensions grid, block;
    std::size_t shared_bytes = 0;
    void** arguments = nullptr;
    void** extra = nullptr;
    bool cooperative = false;
    ptx::Dimensions cluster{0, 0, 0};
    std::map<int, sys::LaunchAttributeValue> attributes{}; ///< As they were given.
    sys::Context context = nullptr;                        ///< The kernel's, once the launch is prepared.
};

/// A launch with everything that it will need, however long it waits and however often a graph repeats it.
struct PreparedLaunch {
    /// A texture or surface, by an object's handle or a reference's; null if the kernel has none such.
    const Sampler* texture(Id which) const;
    const Sampler* surface(Id which) const;

    std::shared_ptr<Function> function;
    Launch launch; ///< Its arguments point into `packed`.
    std::vector<std::byte> packed;
    std::vector<void*> arguments;
    std::map<Id, Sampler> references;       ///< As they were bound at the launch.
    std::optional<ptx::Dimensions> cluster; ///< As the launch gives it, or else as the kernel requires.
};

/// These refuse what the device, or the kernel's attributes, do not allow.
void check_block(ptx::Dimensions block, const FunctionProperties& properties);
void check_dynamic_shared(std::size_t bytes, const FunctionProperties& properties);

void apply_attribute(Launch& launch, sys::LaunchAttributeID id, const sys::LaunchAttributeValue& value);
/// Checks a launch, and queues or captures it.
void launch_on(sys::Stream where, const Launch& launch);
/// Checks a launch, and copies its arguments.
Work launch_work(const Launch& launch, const std::shared_ptr<Context>& context);
/// The same for a node of a graph.
Work kernel_node_work(const Launch& launch, const std::shared_ptr<Context>& context);

} // namespace latecu::emulator
