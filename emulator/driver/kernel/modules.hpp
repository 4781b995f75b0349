// Loaded code, and the host functions that stand in for its kernels.
#pragma once

#include "emulator/driver/kernel/ptx.hpp"
#include "emulator/driver/texture/arrays.hpp"

namespace latecu::sim {

/// A host function that a test has registered.
struct HostKernel : detail::HostKernel {
    explicit HostKernel(const detail::HostKernel& given) : detail::HostKernel(given) {}
    HostKernel(const HostKernel&) = delete;
    HostKernel& operator=(const HostKernel&) = delete;
    ~HostKernel();

    Signature signature() const;
};

/// Null if none has been registered by this name.
std::shared_ptr<HostKernel> find_host_kernel(const std::string& name);

struct Module : Resident {
    using Handle = sys::Module;

    std::shared_ptr<const Program> program;
    std::map<std::string, std::shared_ptr<Allocation>> variables;
    std::map<std::string, Id> functions, references;
};

/// The attributes of a kernel that have been set.
using Settings = std::map<int, int>;

/// All that decides how a kernel may be launched on a device.
struct Traits {
    int attribute(sys::FunctionAttribute which) const;
    void set_attribute(sys::FunctionAttribute which, int value) const;
    /// An attribute that bounds a size.
    std::size_t limit(sys::FunctionAttribute which) const;
    std::size_t blocks_per_multiprocessor(std::size_t threads, std::size_t shared_bytes) const;
    /// How many blocks the whole device holds at once.
    std::size_t resident_blocks(std::size_t threads, std::size_t shared_bytes) const;
    std::size_t most_blocks_in_cluster() const;

    const Device* device;
    std::shared_ptr<const Program> program;
    Signature signature;
    std::shared_ptr<Settings> settings;
};

struct Function : Resident {
    using Handle = sys::Function;

    std::string name;
    std::shared_ptr<Module> module;
    Traits traits;
};

/// The function behind a handle. A library's kernel may stand for its function in `context`.
std::shared_ptr<Function> get_function(sys::Function function, const std::shared_ptr<Context>& context);
/// The address of a module's variable.
const Allocation& get_variable(const Module& module, const char* name);

/// One launch, as any of the ways of launching or making a kernel node describes it.
struct Launch {
    sys::Function function;
    Xyz grid, block;
    std::size_t shared_bytes;
    void** arguments;
    void** extra;
    bool cooperative = false;
    Xyz cluster{};
    std::map<int, sys::LaunchAttributeValue> attributes{}; ///< As they were given.
};

void apply_attribute(Launch& launch, sys::LaunchAttributeID id, const sys::LaunchAttributeValue& value);
/// Checks a launch, and copies its arguments.
Work launch_work(const Launch& launch, const std::shared_ptr<Context>& context);

} // namespace latecu::sim
