// Modules and libraries.
#include "emulator/driver/kernel/modules.hpp"
#include "emulator/driver/core/model.hpp"
#include "emulator/driver/kernel/code.hpp"

namespace latecu::sim {
namespace {

Signature signature_of(const Program& program, const char* name) {
    if (const auto found = program.kernels.find(&need(name)); found != program.kernels.end())
        return found->second;
    if (const auto registered = find_host_kernel(name); registered && program.is_binary)
        return registered->signature();
    refuse(sys::error_not_found, std::string("the image has no kernel \"") + name + "\"" +
                                     (program.is_binary ? " that sim::register_kernel has named" : ""));
}

template <class Reference>
void add_references(Module& module, const std::set<std::string>& names) {
    for (const std::string& name : names) {
        const auto reference = create<Reference>(&module, Owner::driver);
        reference->context = module.context;
        module.references[name] = reference->id;
    }
}

std::shared_ptr<Module> instantiate(const std::shared_ptr<const Program>& program,
                                    const std::shared_ptr<Context>& context, Owner owner) {
    std::map<std::string, std::shared_ptr<std::byte>> storage;
    for (const auto& [name, variable] : program->variables) {
        if (variable.size == 0 || !variable.initial)
            continue;
        context->device->require_room(variable.size);
        std::byte* bytes = (storage[name] = make_storage(variable.size)).get();
        std::fill(std::copy(variable.initial->begin(), variable.initial->end(), bytes), bytes + variable.size,
                  std::byte{});
    }
    auto module = create_in<Module>(context, owner);
    module->program = program;
    for (const auto& [name, bytes] : storage) {
        const Variable& variable = program->variables.at(name);
        module->variables[name] = add_allocation(variable.is_managed ? Allocation::managed : Allocation::plain, context,
                                                 module.get(), Owner::driver, bytes, variable.size);
    }
    add_references<TextureReference>(*module, program->texture_references);
    add_references<SurfaceReference>(*module, program->surface_references);
    return module;
}

void load_module(sys::Module* out, const void* image, const Jit& jit) {
    auto& result = need(out);
    const auto context = current_context();
    const auto program = jit.run([&] {
        Program read = read_image(image);
        require_runs_on(read, *context->device);
        require_complete(read);
        return read;
    });
    result = handle(*instantiate(program, context, Owner::program));
}

void unload(Module& module) {
    finish(tails(*module.context));
    destroy(module);
}

std::shared_ptr<Function> function_of(Module& module, const char* name) {
    Signature signature = signature_of(*module.program, name);
    Id& id = module.functions[name];
    if (id == 0) {
        const auto function = create<Function>(&module, Owner::driver);
        function->context = module.context;
        function->name = name;
        function->module = share(module);
        function->traits = {module.context->device, module.program, std::move(signature), std::make_shared<Settings>()};
        id = function->id;
    }
    return std::static_pointer_cast<Function>(find_object(id));
}

template <class Reference>
void get_reference(typename Reference::Handle* out, sys::Module which, const char* name) {
    const auto& references = get<Module>(which)->references;
    const auto found = references.find(&need(name));
    const auto reference =
        found == references.end() ? nullptr : std::dynamic_pointer_cast<Reference>(find_object(found->second));
    require(reference != nullptr, sys::error_not_found, "the module declares no such reference");
    need(out) = handle(*reference);
}

void describe_variable(sys::Deviceptr* address, std::size_t* size, const Module& module, const char* name) {
    const Allocation& variable = get_variable(module, name);
    offer(address, variable.address);
    offer(size, variable.size);
}

void describe_parameter(const Signature& signature, std::size_t index, std::size_t* offset, std::size_t* size) {
    require(index < signature.slots.size(), "the kernel has no such parameter");
    need(offset) = signature.slots[index].offset;
    offer(size, signature.slots[index].size);
}

unsigned kernel_count(const Program& program) {
    require(!program.is_binary, sys::error_not_supported, "the kernels of a binary image cannot be listed");
    return static_cast<unsigned>(program.kernels.size());
}

template <class Handle, class Find>
void enumerate(const Program& program, Handle* out, unsigned most, Find find) {
    auto kernel = program.kernels.begin();
    for (unsigned i = 0; i < std::min(most, kernel_count(program)); ++i, ++kernel)
        (&need(out))[i] = handle(*find(kernel->first.c_str()));
}

// A program that is loaded into each context as it is first needed there.
struct Library : Object {
    using Handle = sys::Library;

    // The driver compiles late: it is here that bad PTX is refused, and the logs given at loading are written.
    const std::shared_ptr<const Program>& program() {
        if (!compiled)
            compiled = jit.run([&] {
                Program read = read_ptx(source);
                require_complete(read);
                return read;
            });
        return compiled;
    }

    Jit jit;
    std::string source;
    std::shared_ptr<const Program> compiled;
    std::map<Id, std::shared_ptr<Module>> modules; // By context.
    std::map<std::string, Id> kernels;
};

struct Kernel : Object {
    using Handle = sys::Kernel;

    Library& library() const { return static_cast<Library&>(*parent); }

    Traits traits_on(const Device& gpu) {
        const auto& set = settings.try_emplace(gpu.ordinal, std::make_shared<Settings>()).first->second;
        return {&gpu, library().program(), signature, set};
    }

    std::string name;
    Signature signature;
    std::map<int, std::shared_ptr<Settings>> settings; // By device.
};

Module& module_in(Library& library, const std::shared_ptr<Context>& context) {
    require_runs_on(*library.program(), *context->device);
    auto& module = library.modules[context->id];
    if (!module || !module->alive)
        module = instantiate(library.program(), context, Owner::driver);
    return *module;
}

std::shared_ptr<Function> function_in(Kernel& kernel, const std::shared_ptr<Context>& context) {
    auto function = function_of(module_in(kernel.library(), context), kernel.name.c_str());
    function->traits = kernel.traits_on(*context->device);
    return function;
}

std::shared_ptr<Kernel> kernel_of(Library& library, const char* name) {
    Signature signature = signature_of(*library.program(), name);
    Id& id = library.kernels[name];
    if (id == 0) {
        const auto kernel = create<Kernel>(&library, Owner::driver);
        kernel->name = name;
        kernel->signature = std::move(signature);
        id = kernel->id;
    }
    return std::static_pointer_cast<Kernel>(find_object(id));
}

void load_library(sys::Library* out, const void* image, const Jit& jit) {
    auto& result = need(out);
    const auto binary = read_binary(image);
    const auto library = create<Library>(nullptr);
    library->jit = jit;
    if (binary)
        library->compiled = std::make_shared<const Program>(*binary);
    else
        library->source = static_cast<const char*>(image);
    result = handle(*library);
}

void model_libraries(Model& cu) {
    cu.LibraryLoadData = [](sys::Library* out, const void* image, sys::JitOption* options, void** values,
                            unsigned count, sys::LibraryOption*, void**,
                            unsigned) { load_library(out, image, Jit(count, options, values)); };
    cu.LibraryLoadFromFile = [](sys::Library* out, const char* path, sys::JitOption* options, void** values,
                                unsigned count, sys::LibraryOption*, void**,
                                unsigned) { load_library(out, read_file(path).c_str(), Jit(count, options, values)); };
    cu.LibraryUnload = [](sys::Library which) {
        const auto library = get<Library>(which);
        destroy(*library);
        for (const auto& [context, module] : library->modules)
            if (module)
                unload(*module);
    };
    cu.LibraryGetModule = [](sys::Module* out, sys::Library library) {
        need(out) = handle(module_in(*get<Library>(library), current_context()));
    };
    cu.LibraryGetKernel = [](sys::Kernel* out, sys::Library library, const char* name) {
        need(out) = handle(*kernel_of(*get<Library>(library), name));
    };
    cu.LibraryGetGlobal = [](sys::Deviceptr* address, std::size_t* size, sys::Library library, const char* name) {
        describe_variable(address, size, module_in(*get<Library>(library), current_context()), name);
    };
    cu.LibraryGetKernelCount = [](unsigned* count, sys::Library library) {
        need(count) = kernel_count(*get<Library>(library)->program());
    };
    cu.LibraryEnumerateKernels = [](sys::Kernel* out, unsigned most, sys::Library which) {
        const auto library = get<Library>(which);
        enumerate(*library->program(), out, most, [&](const char* name) { return kernel_of(*library, name); });
    };

    cu.KernelGetFunction = [](sys::Function* out, sys::Kernel kernel) {
        need(out) = handle(*function_in(*get<Kernel>(kernel), current_context()));
    };
    cu.KernelGetLibrary = [](sys::Library* out, sys::Kernel kernel) {
        need(out) = handle(get<Kernel>(kernel)->library());
    };
    cu.KernelGetName = [](const char** name, sys::Kernel kernel) { need(name) = get<Kernel>(kernel)->name.c_str(); };
    cu.KernelGetParamCount = [](sys::Kernel kernel, std::size_t* count) {
        need(count) = get<Kernel>(kernel)->signature.slots.size();
    };
    cu.KernelGetParamInfo = [](sys::Kernel kernel, std::size_t index, std::size_t* offset, std::size_t* size) {
        current_context();
        describe_parameter(get<Kernel>(kernel)->signature, index, offset, size);
    };
    cu.KernelGetAttribute = [](int* value, sys::FunctionAttribute attribute, sys::Kernel kernel, sys::Device gpu) {
        need(value) = get<Kernel>(kernel)->traits_on(device(gpu)).attribute(attribute);
    };
    cu.KernelSetAttribute = [](sys::FunctionAttribute attribute, int value, sys::Kernel kernel, sys::Device gpu) {
        get<Kernel>(kernel)->traits_on(device(gpu)).set_attribute(attribute, value);
    };
    cu.KernelSetCacheConfig = [](sys::Kernel kernel, sys::FuncCache, sys::Device gpu) {
        get<Kernel>(kernel)->traits_on(device(gpu));
    };
}

} // namespace

std::shared_ptr<Function> get_function(sys::Function function, const std::shared_ptr<Context>& context) {
    if (const auto kernel = find<Kernel>(reinterpret_cast<sys::Kernel>(function)))
        return function_in(*kernel, context ? context : current_context());
    return get<Function>(function);
}

const Allocation& get_variable(const Module& module, const char* name) {
    if (const auto found = module.variables.find(&need(name)); found != module.variables.end())
        return *found->second;
    require(!module.program->is_binary, sys::error_not_supported, "the variables of a binary image are not modelled");
    require(!module.program->variables.contains(name), sys::error_not_supported,
            "initial values that are addresses or expressions are not modelled");
    refuse(sys::error_not_found, std::string("the module has no variable \"") + name + "\"");
}

void model_modules(Model& cu) {
    model_libraries(cu);

    cu.ModuleLoadData =
        cu.ModuleLoadFatBinary = [](sys::Module* out, const void* image) { load_module(out, image, {}); };
    cu.ModuleLoad = [](sys::Module* out, const char* path) { load_module(out, read_file(path).c_str(), {}); };
    cu.ModuleLoadDataEx = [](sys::Module* out, const void* image, unsigned count, sys::JitOption* options,
                             void** values) { load_module(out, image, Jit(count, options, values)); };
    cu.ModuleUnload = [](sys::Module which) {
        const auto module = get<Module>(which);
        require(module->creator != nullptr, sys::error_not_permitted, "the module belongs to a library");
        unload(*module);
    };
    cu.ModuleGetLoadingMode = [](sys::ModuleLoadingMode* mode) { need(mode) = sys::module_eager_loading; };
    cu.ModuleGetFunction = [](sys::Function* out, sys::Module module, const char* name) {
        need(out) = handle(*function_of(*get<Module>(module), name));
    };
    cu.ModuleGetGlobal_v2 = [](sys::Deviceptr* address, std::size_t* size, sys::Module module, const char* name) {
        describe_variable(address, size, *get<Module>(module), name);
    };
    cu.ModuleGetTexRef = get_reference<TextureReference>;
    cu.ModuleGetSurfRef = get_reference<SurfaceReference>;
    cu.ModuleGetFunctionCount = [](unsigned* count, sys::Module module) {
        need(count) = kernel_count(*get<Module>(module)->program);
    };
    cu.ModuleEnumerateFunctions = [](sys::Function* out, unsigned most, sys::Module which) {
        const auto module = get<Module>(which);
        enumerate(*module->program, out, most, [&](const char* name) { return function_of(*module, name); });
    };

    cu.FuncGetModule = [](sys::Module* out, sys::Function function) {
        need(out) = handle(*get<Function>(function)->module);
    };
    cu.FuncGetName = [](const char** name, sys::Function function) {
        need(name) = get<Function>(function)->name.c_str();
    };
    cu.FuncGetParamCount = [](sys::Function function, std::size_t* count) {
        need(count) = get<Function>(function)->traits.signature.slots.size();
    };
    cu.FuncGetParamInfo = [](sys::Function function, std::size_t index, std::size_t* offset, std::size_t* size) {
        describe_parameter(get<Function>(function)->traits.signature, index, offset, size);
    };
}

} // namespace latecu::sim
