// Modules and their functions: code that is loaded into a context.
#pragma once

#include "emulator/driver/kernel/compiled_image.hpp"
#include "emulator/driver/texture/textures.hpp"

namespace latecu::emulator {

struct Module : ContextObject {
    using Handle = sys::Module;

    std::shared_ptr<CompiledImage> code;
    std::vector<std::uint64_t> addresses; ///< As ptx::Launch::variables has them.
    std::map<std::string, std::shared_ptr<Allocation>> variables;
    std::map<std::string, Id> functions, references;
};

/// The managed variables of a library, which all its modules share. They are its children.
struct LibraryVariables : Object {
    std::map<std::string, std::shared_ptr<Allocation>> managed;
};

std::shared_ptr<Module> load_into_context(const std::shared_ptr<CompiledImage>& code,
                                          const std::shared_ptr<Context>& context, LibraryVariables* library);
/// Waits for its context's work first.
void unload(Module& module);

/// The attributes of a kernel that have been set.
using AttributeValues = std::map<int, int>;

/// All that decides how a kernel may be launched on a device.
struct FunctionProperties {
    int attribute(sys::FunctionAttribute which) const;
    void set_attribute(sys::FunctionAttribute which, int value) const;
    /// An attribute that bounds a size.
    std::size_t limit(sys::FunctionAttribute which) const;
    std::size_t blocks_per_multiprocessor(std::size_t threads, std::size_t shared_bytes) const;
    /// How many blocks the whole device holds at once.
    std::size_t resident_blocks(std::size_t threads, std::size_t shared_bytes) const;
    std::size_t max_blocks_in_cluster() const;

    const Device* device;
    std::shared_ptr<CompiledImage> code;
    Signature signature;
    std::shared_ptr<AttributeValues> settings;
    /// For a function from a library, those of its kernel, which hold where it has none of its own.
    std::shared_ptr<const AttributeValues> inherited_settings;
};

/// What the launch functions from before CUDA 4 keep in a function from call to call.
struct LegacyLaunchState {
    ptx::Dimensions block{1, 1, 1};
    std::size_t shared_bytes = 0;
    std::vector<std::byte> parameters;
    std::size_t parameter_bytes = 0; ///< As cuParamSetSize gave it.
};

struct Function : ContextObject {
    using Handle = sys::Function;

    std::string name;
    std::shared_ptr<Module> module;
    FunctionProperties properties;
    LegacyLaunchState legacy;
};

/// The function behind a handle. A library's kernel may stand for its function in `context`.
std::shared_ptr<Function> get_function(sys::Function function, const std::shared_ptr<Context>& context);
const Allocation& get_variable(const Module& module, const char* name);

std::shared_ptr<Function> function_of(Module& module, const char* name);

// Answers that modules and libraries both give.
void describe_variable(sys::Deviceptr* address, std::size_t* size, const Module& module, const char* name);
void describe_parameter(const Signature& signature, std::size_t index, std::size_t* offset, std::size_t* size);

template <class Handle, class Find>
void enumerate_kernels(const CompiledImage& code, Handle* out, unsigned most, Find find) {
    const auto& names = code.kernel_names();
    for (std::size_t i = 0; i < std::min<std::size_t>(most, names.size()); ++i)
        (&required(out))[i] = handle(*find(names[i].c_str()));
}

} // namespace latecu::emulator
